BEGIN TRANSACTION;
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-85c4e660ca',4,4.95180034020253372192e+09,'pending');
INSERT INTO "approvals" VALUES('ap-bb28083603',2,4.95180034011593437183e+09,'used');
INSERT INTO "approvals" VALUES('ap-d340f49a00',3,4.95180034016817283626e+09,'decided');
INSERT INTO "approvals" VALUES('ap-d848be4de7',1,4.95180034004690837858e+09,'used');
CREATE TABLE effects (
    key   TEXT PRIMARY KEY,
    run   INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('reserved', 'applied', 'closed'))
) WITHOUT ROWID;
INSERT INTO "effects" VALUES('50d273038b78a3c8dcaf4c2dd6dacdae',2,'applied');
INSERT INTO "effects" VALUES('a2d8d5e4474add592a4141c53e1973be',1,'applied');
CREATE TABLE events (
    run     INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    digest  BLOB NOT NULL,  -- keyed, of the payload
    link    BLOB NOT NULL,  -- keyed, of the link before, kind, meta and digest
    payload TEXT,           -- null once erased
    PRIMARY KEY (run, seq)
);
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798200340.0289748,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"erased","continue_after_denial":false,"reflect":false}',X'88EA0804A07F3D633AE99EEC373DBB5E',X'42AB905BEB8751A0553ED03532377E84',NULL);
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798200340.0350935}',X'69FDF0FB789D0D5B6C51AC1229A7F093',X'3D60A456938A78F0C2B7F18B3FDA1EBC',NULL);
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798200340.035342,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'6A14CE93851C3705603694A63B172BCF',X'21AAEC0394AB2BE5607FE26699DBE6EC',NULL);
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798200340.036147,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'7E35F391CFA360018047BE3A3A50AF9A',X'0FA5C71EAFF4426C90E7F117C5C08FBC',NULL);
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798200340.037249,"call":1,"tool":"read_ticket","access":"read","required":false}',X'2DFCB9131773E24ED139B8F3761765E1',X'F230CF1F8AE627B74720C10DEF7D7DBD',NULL);
INSERT INTO "events" VALUES(1,6,'tool_started','{"at":1798200340.037382,"call":1,"tool":"read_ticket","attempt":1}',X'17470AA57CE32914BE5F2923F4EF34D2',X'D2280CD62E07CA2335E939E25BF34F3D',NULL);
INSERT INTO "events" VALUES(1,7,'tool_completed','{"at":1798200340.0432122,"call":1,"tool":"read_ticket","truncated":false}',X'1933A762B357535F725B6608B9128E8C',X'6BB04E596B1D1EB348C1B43216C76DF7',NULL);
INSERT INTO "events" VALUES(1,8,'model_requested','{"at":1798200340.0435767,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'0A3A85A19FB9C2B16B53757B3F30BE41',X'162E6DCD7C0F954739D23D9AB4FC96B3',NULL);
INSERT INTO "events" VALUES(1,9,'model_replied','{"at":1798200340.0457103,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'1660098BF2DFD0306551DD50163C04D5',X'EBEF3BB6E8A49904444A6FBA8B185240',NULL);
INSERT INTO "events" VALUES(1,10,'tool_authorized','{"at":1798200340.0466297,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'D5E53BAEBEB5439927BDBE6A52752888',X'FCF0B2D47318A09A8C1A936223BCC07E',NULL);
INSERT INTO "events" VALUES(1,11,'approval_requested','{"at":1798200340.0477822,"call":2,"approval_id":"ap-d848be4de7","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"2933260ab5ead4b5673b373d5f3b53c2","expires_at":4951800340.046908}',X'65ABB1DC8071050C8DD8831C57832B0D',X'6D7FAD806A68C0BA417A2B24475174D2',NULL);
INSERT INTO "events" VALUES(1,12,'run_paused','{"at":1798200340.0479317,"status":"awaiting_approval"}',X'366AD263AEC65B24A17F6A785F137A3F',X'D6AEEBCD1BAB0D1193BBE528139024C2',NULL);
INSERT INTO "events" VALUES(1,13,'run_resumed','{"at":1798200340.0806415}',X'BF9692DF9D1228D7C215095725935299',X'DFF471BBBD96BCFB49AC48B200B1E16A',NULL);
INSERT INTO "events" VALUES(1,14,'approval_decided','{"at":1798200340.0813017,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"bef08fd7","epoch":"439421402826e06a","value":"46ad55cdf7e5d4e7c06409eb96d88078"},"call":2,"approval_id":"ap-d848be4de7","fingerprint":"2933260ab5ead4b5673b373d5f3b53c2","verdict":"approved","actor":"ada","role":"approver","decided_at":1798200340.0667858,"expires_at":4951800340.046908}',X'9AAD0EE9FEEFB867F873B7AB1F13B6EF',X'60AA235910819AFA8F3B489026B22763',NULL);
INSERT INTO "events" VALUES(1,15,'tool_started','{"at":1798200340.0889425,"call":2,"tool":"label","attempt":1,"key":"a2d8d5e4474add592a4141c53e1973be","approval_id":"ap-d848be4de7","deduplicated":false,"closable":false}',X'C1B9F4734996596F15AC1D5EE79F1DB7',X'EB75E8462624F53A613EA31B0C664452',NULL);
INSERT INTO "events" VALUES(1,16,'tool_completed','{"at":1798200340.0956597,"call":2,"tool":"label","key":"a2d8d5e4474add592a4141c53e1973be","truncated":false}',X'ED683698D26357564072C08C41A9C2D7',X'B1EDCFBD5C8BD30D130110B6ABFBB39A',NULL);
INSERT INTO "events" VALUES(1,17,'model_requested','{"at":1798200340.1023183,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'58BD1B128847B9FDF173E91200BE9CDD',X'481A9A6962525FCB4F4EA684EF96ABC9',NULL);
INSERT INTO "events" VALUES(1,18,'model_replied','{"at":1798200340.1029487,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'6C95B22129F31293F4AF522BFC804EB0',X'0EE7D6338497BCEE435E3B83F5321C19',NULL);
INSERT INTO "events" VALUES(1,19,'answer_accepted','{"at":1798200340.103131,"status":"completed"}',X'CE66D58AF165A330B31C4BCBBE984544',X'CCB706022B2AA0C01E6DD23F0D70FC9E',NULL);
INSERT INTO "events" VALUES(1,20,'run_completed','{"at":1798200340.1032412,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.04152655601501465}}',X'7FF6400F467BB0C572B12F3712BDB3BE',X'C725CD9D2F334A12CAD5C3AEB68CB036',NULL);
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798200340.104829,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"ended","continue_after_denial":false,"reflect":false}',X'0830EE982A3706FCCE5ADF85C63EB8CB',X'5ECB672FB5E66316DA7100CC8263B2AA','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798200340.1055014}',X'66193377CA9FA6E7A30E29ECCE285DE5',X'A55C0C8AB9C5E181B0372C11D61A41E0','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798200340.1097462,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'2C7738183341B18A5CD759602DD325FD',X'3EBA0603426F07D335E0E91954450E43','{}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798200340.1105106,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'A7C67DCD50E79158D333A181E4BFBCEC',X'27BBBDBCD10E422DB96D82FD0B5FC578','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798200340.1109295,"call":1,"tool":"read_ticket","access":"read","required":false}',X'22FF643553C01491C2C7769DE1A1550A',X'FA00CD1FAB723448FC386D9E050E8893','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(2,6,'tool_started','{"at":1798200340.11101,"call":1,"tool":"read_ticket","attempt":1}',X'5C0617579F45BDD9AF5CA330A3A7D80A',X'33677CF87F7D50E56A0F95CD8A74A1B3','{}');
INSERT INTO "events" VALUES(2,7,'tool_completed','{"at":1798200340.1143246,"call":1,"tool":"read_ticket","truncated":false}',X'8A0E6305569F07C7104040D3F967FB75',X'B18E260954644966754AD78E20FB160F','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(2,8,'model_requested','{"at":1798200340.1146138,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'04F02CAA5DAB60002E72BC70BE233F24',X'002AE1CE1CEC0368D950906A38E1706E','{}');
INSERT INTO "events" VALUES(2,9,'model_replied','{"at":1798200340.115241,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'0BEAFDF7B7DDB535058A0D885EDFA07C',X'CC2FF6D7F058B116DC31647974C3D8DF','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,10,'tool_authorized','{"at":1798200340.1156828,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'A52BA342D6662B40D5B698BDAF34F439',X'40972A5B7099C5A89D145C09B4B3BE3C','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(2,11,'approval_requested','{"at":1798200340.1161113,"call":2,"approval_id":"ap-bb28083603","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"c170123b331a77841a950a4e795ca38b","expires_at":4951800340.115934}',X'EB33522A740D193DD44D08746091368B',X'B556103A9DD1384EEB8F0322210F9EC0','{"preview":{"id":"ap-bb28083603","run_id":"ended","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"c170123b331a77841a950a4e795ca38b","expires_at":4951800340.115934,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(2,12,'run_paused','{"at":1798200340.1161969,"status":"awaiting_approval"}',X'17AF85B29CC33993960C76BB90D41099',X'45CFB53170B29B4849B5BB931D4E86BF','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(2,13,'run_resumed','{"at":1798200340.1327848}',X'7E92BF3B50AA3DA8D0219FEB75259329',X'7F1B8456DCE89A0F1F33CCD4A448CB43','{}');
INSERT INTO "events" VALUES(2,14,'approval_decided','{"at":1798200340.1330922,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"bef08fd7","epoch":"439421402826e06a","value":"9b7d7e53e4a050d5c6c59590a2ac371d"},"call":2,"approval_id":"ap-bb28083603","fingerprint":"c170123b331a77841a950a4e795ca38b","verdict":"approved","actor":"ada","role":"approver","decided_at":1798200340.1245124,"expires_at":4951800340.115934}',X'34F0AC9DA9B7E665BF0CF6A739186980',X'8AA1048CB1A0F805E5F0402F7FA22EE8','{"reason":"checked"}');
INSERT INTO "events" VALUES(2,15,'tool_started','{"at":1798200340.13905,"call":2,"tool":"label","attempt":1,"key":"50d273038b78a3c8dcaf4c2dd6dacdae","approval_id":"ap-bb28083603","deduplicated":false,"closable":false}',X'3329D2B13AB5DFBA303ECE96A94D56CD',X'630BAD5CB67D25E67D750D4C43B94324','{}');
INSERT INTO "events" VALUES(2,16,'tool_completed','{"at":1798200340.1456337,"call":2,"tool":"label","key":"50d273038b78a3c8dcaf4c2dd6dacdae","truncated":false}',X'65403DE915B0B0A8B7A5AAAF9BCF6881',X'38171DCB93ECEE966C50EA0EA7DC8395','{"value":"labelled"}');
INSERT INTO "events" VALUES(2,17,'model_requested','{"at":1798200340.1484442,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'D90E1F8C9AAD052AE9F66E674069845C',X'67D1E85789D1001FCC551512688AB637','{}');
INSERT INTO "events" VALUES(2,18,'model_replied','{"at":1798200340.1489885,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'73B82EA4D5003C053F543A3DA17A947D',X'76363E98961E814CE2DA927BF877CF4C','{"reply":{"text":"Done.","calls":[],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,19,'answer_accepted','{"at":1798200340.1491594,"status":"completed"}',X'9DEF047BA576A53D210CAF15E9804532',X'B22ECE371C1F33D9BEBBC101F9ACB286','{"text":"Done.","unanswered":[],"reason":""}');
INSERT INTO "events" VALUES(2,20,'run_completed','{"at":1798200340.1492617,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.027816295623779297}}',X'3B14998A18358BE33D546A007B9657AE',X'ADAD744C1F0AC099F039334DB20A33E8','{"reason":"answered"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798200340.1549165,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"approved","continue_after_denial":false,"reflect":false}',X'14534648DFBE36AB24B4339B580A7A31',X'C647990246F987C37782D3A62278411F','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798200340.155592}',X'E76DE8DDB7746A06C782577E8DBE43F1',X'43F50862E1D11876805D5CEDBECD7EAB','{}');
INSERT INTO "events" VALUES(3,3,'model_requested','{"at":1798200340.1556659,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'65AC4349E20F6D8D992145AC3A01ABA4',X'52741791B44A1CD012699E1BAE4E9FC2','{}');
INSERT INTO "events" VALUES(3,4,'model_replied','{"at":1798200340.156236,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'7211B80D116B5B0CB864BFF4ADD24F58',X'28B3DBB87E43A39E31AE51520ED1CCBD','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,5,'tool_authorized','{"at":1798200340.1566432,"call":1,"tool":"read_ticket","access":"read","required":false}',X'1C1DF765B2672DFD475ADAF685C18AF5',X'30A62671C3CE7FD54DFB6B565274C41C','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(3,6,'tool_started','{"at":1798200340.1567311,"call":1,"tool":"read_ticket","attempt":1}',X'0A0EA49F1717C2D646DD49AB4AE7C7EA',X'1C4F1C46DD7BA3F96F36DFE7424178AB','{}');
INSERT INTO "events" VALUES(3,7,'tool_completed','{"at":1798200340.166319,"call":1,"tool":"read_ticket","truncated":false}',X'FE048D8ACFE3DC117836504126E2F2A8',X'F18EB21EEB327667697F4B744EC32C48','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(3,8,'model_requested','{"at":1798200340.1666431,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'F598D825BEA541FF3D39B47D154DC741',X'887FA8BC9FF40B592DC03D4E7584CA96','{}');
INSERT INTO "events" VALUES(3,9,'model_replied','{"at":1798200340.1673737,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'17C67E5FCFB79ACBFB87A02DB25D296C',X'4A2D9D4E858A971864BBD883706A8115','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,10,'tool_authorized','{"at":1798200340.1678612,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'7823A11BC5D53796621EB03D4356ABB6',X'C5EC4015434310F2E1D555D8848D88BC','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(3,11,'approval_requested','{"at":1798200340.1683297,"call":2,"approval_id":"ap-d340f49a00","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"63857290c7db5c41c0b97bba0009b03f","expires_at":4951800340.168173}',X'7DEFE1004482C6BB30ADDAD7C5058F8F',X'8DECA087F883319B2403E616D4BD2401','{"preview":{"id":"ap-d340f49a00","run_id":"approved","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"63857290c7db5c41c0b97bba0009b03f","expires_at":4951800340.168173,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(3,12,'run_paused','{"at":1798200340.1684206,"status":"awaiting_approval"}',X'A8D61EF7BDC1ABE233F1708777E3CC30',X'C8D6F8DAC2DD96368D657B521B33898E','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(4,1,'run_started','{"at":1798200340.1902819,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"paused","continue_after_denial":false,"reflect":false}',X'758D8C3576950BE059DE92FBB54AC49C',X'7818E5BB27677C98F49F62EAAF8D3370','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(4,2,'run_admitted','{"at":1798200340.1910045}',X'2CF5850894EB7840C3699A8BCDEF7909',X'54D84518A0A69284656CF4675F627821','{}');
INSERT INTO "events" VALUES(4,3,'model_requested','{"at":1798200340.191101,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'746AE0008BC4299602C5EC14079C9205',X'A3E5B47459FBA4E7C0DFDB0EB43E73B9','{}');
INSERT INTO "events" VALUES(4,4,'model_replied','{"at":1798200340.1916876,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'5543B22BAD344BBA08BEE761F13D81B6',X'AFBC9DE1EA9D4AF5D2190AAB1A730EB4','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,5,'tool_authorized','{"at":1798200340.1921303,"call":1,"tool":"read_ticket","access":"read","required":false}',X'1F3928D01543B273866B8812524EE619',X'9C11615E0E25187A9EEAF4C0FFE19CAE','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(4,6,'tool_started','{"at":1798200340.1922379,"call":1,"tool":"read_ticket","attempt":1}',X'56A7A63EF98952074E7B8CB8AB913293',X'C407634D7122399BD77BDC48411BCF6B','{}');
INSERT INTO "events" VALUES(4,7,'tool_completed','{"at":1798200340.200786,"call":1,"tool":"read_ticket","truncated":false}',X'BD3ADB9CFCDA90B9A0AFF97BD26338DB',X'5C640428B7666741B55D59640852ABED','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(4,8,'model_requested','{"at":1798200340.2010877,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'8A2C7D57056F8D9102CBCAF160D50A90',X'B7702523F35B845C11A703D96134FBA7','{}');
INSERT INTO "events" VALUES(4,9,'model_replied','{"at":1798200340.2017684,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2641066E4D0CDF7E6E52CA8BFA8625C0',X'7F90E53B7F2EF673B013FE44A3D3E9F8','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,10,'tool_authorized','{"at":1798200340.2022512,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'A30B0C227C9283AEF8740CB255C2F829',X'8A27B29A5525CFDF077663AAFD4EC901','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(4,11,'approval_requested','{"at":1798200340.202701,"call":2,"approval_id":"ap-85c4e660ca","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"0fccd47f2eb48c651c009b9c9539b4b9","expires_at":4951800340.202534}',X'2B3F02F94ED0B4ADB19DF43C8E307FA6',X'1CEDE1B49A3BB5B3181B14976988C4F4','{"preview":{"id":"ap-85c4e660ca","run_id":"paused","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"0fccd47f2eb48c651c009b9c9539b4b9","expires_at":4951800340.202534,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(4,12,'run_paused','{"at":1798200340.202796,"status":"awaiting_approval"}',X'387548F5A743162E65E976F283212884',X'D565F74D04EC489C35E5F6EB3B36F2DD','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  -- one message a subject
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-d340f49a00','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"bef08fd7","epoch":"439421402826e06a","value":"7a9695b22c066086daacf5600ed110bb"},"call":2,"approval_id":"ap-d340f49a00","fingerprint":"63857290c7db5c41c0b97bba0009b03f","verdict":"approved","actor":"ada","role":"approver","decided_at":1798200340.1822898,"expires_at":4951800340.168173}','{"reason":"checked"}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  -- format, key_id, epoch
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','439421402826e06a');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','bef08fd7');
CREATE TABLE runs (
    no           INTEGER PRIMARY KEY,
    tenant       TEXT NOT NULL,
    id           TEXT NOT NULL,
    root         INTEGER,            -- the top of its family; null if that is itself
    owner        TEXT NOT NULL,
    agent        TEXT NOT NULL,
    conversation TEXT,
    key_id       TEXT NOT NULL,
    status       TEXT NOT NULL,
    started_at   REAL NOT NULL,
    updated_at   REAL NOT NULL,
    length       INTEGER NOT NULL DEFAULT 0,
    cancelled    INTEGER NOT NULL DEFAULT 0,
    kept         TEXT NOT NULL DEFAULT 'whole',  -- whole, erased (no text) or pruned (a tombstone)
    -- The lease. Each taking raises the fence, and an append must name the current one.
    holder       TEXT,
    lease_until  REAL,
    fence        INTEGER NOT NULL DEFAULT 1,
    UNIQUE (tenant, id)
);
INSERT INTO "runs" VALUES(1,'default','erased',NULL,'ada','desk',NULL,'bef08fd7','completed',1.79820034002897477152e+09,1.79820034010324120523e+09,20,0,'erased',NULL,NULL,2);
INSERT INTO "runs" VALUES(2,'default','ended',NULL,'ada','desk','ended','bef08fd7','completed',1.79820034010482907296e+09,1.79820034014926171308e+09,20,0,'whole',NULL,NULL,2);
INSERT INTO "runs" VALUES(3,'default','approved',NULL,'ada','desk','approved','bef08fd7','awaiting_approval',1.79820034015491652485e+09,1.79820034016842055313e+09,12,0,'whole',NULL,NULL,1);
INSERT INTO "runs" VALUES(4,'default','paused',NULL,'ada','desk','paused','bef08fd7','awaiting_approval',1.79820034019028186797e+09,1.79820034020279598228e+09,12,0,'whole',NULL,NULL,1);
CREATE TABLE switches (
    tenant TEXT NOT NULL,
    tool   TEXT NOT NULL,
    actor  TEXT NOT NULL,
    at     REAL NOT NULL,
    PRIMARY KEY (tenant, tool)
) WITHOUT ROWID;
CREATE INDEX runs_by_conversation ON runs (tenant, owner, conversation) WHERE conversation IS NOT NULL;
CREATE INDEX approvals_open ON approvals (run) WHERE state IN ('pending', 'decided');
COMMIT;
