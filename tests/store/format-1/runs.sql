BEGIN TRANSACTION;
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-219b698f6c',1,4.95180144664722061151e+09,'used');
INSERT INTO "approvals" VALUES('ap-7ea9182760',4,4.95180144677135086056e+09,'pending');
INSERT INTO "approvals" VALUES('ap-8e2da48509',3,4.95180144674242782602e+09,'decided');
INSERT INTO "approvals" VALUES('ap-ce3fbddeaa',2,4951801446.6992,'used');
CREATE TABLE effects (
    key   TEXT PRIMARY KEY,
    run   INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('reserved', 'applied', 'closed'))
) WITHOUT ROWID;
INSERT INTO "effects" VALUES('5fd86f786d87424e5f47357d654e0754',2,'applied');
INSERT INTO "effects" VALUES('ae5267ca2c3463a7c8bf0c8c41aeb990',1,'applied');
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
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798201446.6346803,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"erased","continue_after_denial":false,"reflect":false}',X'E851EA9639A9A023891A9178865EDDCB',X'D2232A50874DB5F4843B2BCCE6A3E42A',NULL);
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798201446.6365407}',X'3DB3B5F49D7252693469CAB5D7E1FB14',X'C3719DD6AE84A863DC69D1F3DD7E2358',NULL);
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798201446.6367152,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'336DB4616444A2F095D66EBA5B49E116',X'E5D8ADB586C7C12B9A88CF8B64AD2FC0',NULL);
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798201446.6372142,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'D5604961B75C5E53F4E99023769BC91F',X'447D2B84FE0458B5401B9EFDFE4C8B78',NULL);
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798201446.643647,"call":1,"tool":"read_ticket","access":"read","required":false}',X'91058DF2D400419140748ECF8FE3C39C',X'EB94131B9CB64EFF824681BC116364E4',NULL);
INSERT INTO "events" VALUES(1,6,'tool_started','{"at":1798201446.6437507,"call":1,"tool":"read_ticket","attempt":1}',X'F5662EAA3F1D7B81FE366101C00C19C3',X'ABC8B8E2E2A6BC395AAE4E968184392E',NULL);
INSERT INTO "events" VALUES(1,7,'tool_completed','{"at":1798201446.6453857,"call":1,"tool":"read_ticket","truncated":false}',X'79984889F8235548DB388A37CDC3D0FA',X'A7EA4656CEA02EA8ABF8FCC26037ECB0',NULL);
INSERT INTO "events" VALUES(1,8,'model_requested','{"at":1798201446.6456873,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'F76F74D6E66AAC527A94A1E55219B69E',X'68F914E14FA3281CE1C047B7C1D68811',NULL);
INSERT INTO "events" VALUES(1,9,'model_replied','{"at":1798201446.6462214,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'D2E61C5C29F7B3F1D481C00498965716',X'ED6C301A76E76B88AE2C7285744ABE3E',NULL);
INSERT INTO "events" VALUES(1,10,'tool_authorized','{"at":1798201446.647027,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'7D5244788B77C5888612EBA5468AADB2',X'55BD80ED23E0D831AD0BB6B0094FF496',NULL);
INSERT INTO "events" VALUES(1,11,'approval_requested','{"at":1798201446.647791,"call":2,"approval_id":"ap-219b698f6c","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"6f96154a0eabce04a3802f949766658e","expires_at":4951801446.647221}',X'D2B1CFAB58B1B2F23B21459FCB1301D9',X'FFC5814DB702C602A5C1CE8F10B143C6',NULL);
INSERT INTO "events" VALUES(1,12,'run_paused','{"at":1798201446.6478739,"status":"awaiting_approval"}',X'70FBF0B80BDD33D8D2F1B2CDB61F00D9',X'BB207853FE92B6ECEE6BA0A2719565A0',NULL);
INSERT INTO "events" VALUES(1,13,'run_resumed','{"at":1798201446.662477}',X'9078D1450094E8D0470F5FC8EE1D3C43',X'4B51D7E82677327F1C394767D628323B',NULL);
INSERT INTO "events" VALUES(1,14,'approval_decided','{"at":1798201446.6629193,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"8da394b6","epoch":"c1def924ef279f3a","value":"2aa8677bb8e47f09328c932ea478dcdf"},"call":2,"approval_id":"ap-219b698f6c","fingerprint":"6f96154a0eabce04a3802f949766658e","verdict":"approved","actor":"ada","role":"approver","decided_at":1798201446.655317,"expires_at":4951801446.647221}',X'E746FD418A0F009D13A3510A71C95197',X'4B4E3FE05BF615AFE73799453E2B1EA7',NULL);
INSERT INTO "events" VALUES(1,15,'tool_started','{"at":1798201446.6777375,"call":2,"tool":"label","attempt":1,"key":"ae5267ca2c3463a7c8bf0c8c41aeb990","approval_id":"ap-219b698f6c","deduplicated":false,"closable":false}',X'F43464D274BF81B4AF51D5778923FC06',X'1D8BCEBE28F23E7B3FB795D1ED251595',NULL);
INSERT INTO "events" VALUES(1,16,'tool_completed','{"at":1798201446.6821458,"call":2,"tool":"label","key":"ae5267ca2c3463a7c8bf0c8c41aeb990","truncated":false}',X'3119C2D4E57D3264815F4AE9EB1D4CCB',X'60C81E71529D49BAD198147D3FD2242B',NULL);
INSERT INTO "events" VALUES(1,17,'model_requested','{"at":1798201446.6839166,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'9BF286645591D5B24E2487BB79D65128',X'6C1FE0964AE6A0F4F271BEE519A6C37A',NULL);
INSERT INTO "events" VALUES(1,18,'model_replied','{"at":1798201446.6843355,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'82D13579937899C7C66843FAE7D2B32B',X'36B7090ACB77AEB1A1728E762F1C9EAE',NULL);
INSERT INTO "events" VALUES(1,19,'answer_accepted','{"at":1798201446.6844525,"status":"completed"}',X'D0857ACF7C77FB6229D43FB3C7E60C10',X'D0383FB459428711A6020896A4F8D9E0',NULL);
INSERT INTO "events" VALUES(1,20,'run_completed','{"at":1798201446.6845722,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.03525686264038086}}',X'DD279B572E02E50F2A35F4C7AE4C260A',X'BB52F1B94606A2C96E32D4AF9C923E7D',NULL);
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798201446.693923,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"ended","continue_after_denial":false,"reflect":false}',X'BC928B68F127621F31D7B602C5F74629',X'60F7A8250C7676C7926C0621F044A77A','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798201446.6945739}',X'12624D916C098EA87F1F340AFF0BBA6F',X'2BB71DBFD6568F96F13B6A9DBE8F50B4','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798201446.6946316,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'7908C11F38B067A21DFCF555FEFB6120',X'7E7A4E494364C25FEB7B46234C98CAA1','{}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798201446.695094,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'8C49C69657ABF5CB15859016820CBD09',X'F518EDF15F2B4169BFFD55F36173949B','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798201446.6954224,"call":1,"tool":"read_ticket","access":"read","required":false}',X'C080EC56F780F7D6DA92FA0EE47F8EFF',X'A7784BA2A863878263B50E730821AC84','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(2,6,'tool_started','{"at":1798201446.695491,"call":1,"tool":"read_ticket","attempt":1}',X'65A34DD478F81085B58E23E69A87D21E',X'1AE1D4C1241C1FE0BA87566560DF9419','{}');
INSERT INTO "events" VALUES(2,7,'tool_completed','{"at":1798201446.6980748,"call":1,"tool":"read_ticket","truncated":false}',X'B2E75C79FA42A54A76239485D3221B6F',X'7143A14397BA8E5037A2078296269A74','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(2,8,'model_requested','{"at":1798201446.6982672,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'BEC4C5939BC57B699BAB45782502933D',X'F2D6684C1FC323FA9A69370B9D26DA2D','{}');
INSERT INTO "events" VALUES(2,9,'model_replied','{"at":1798201446.6986704,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'1AD184CE437C61B3CCD498DB800CB544',X'1B878B3E756E2521B4F357EF3851E0F5','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,10,'tool_authorized','{"at":1798201446.699012,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'5806FCA7C2C55D223C2E9B81E83EE412',X'1D3ABD4781BD4BC9D74F74658B4B36B5','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(2,11,'approval_requested','{"at":1798201446.6993005,"call":2,"approval_id":"ap-ce3fbddeaa","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"f3d6f0e244887a51d6899ff3d91a64bc","expires_at":4951801446.6992}',X'ACF5B0368E06AEACFC53E00A8622D433',X'F38FBE842A94C2ABEF07E46B811A427A','{"preview":{"id":"ap-ce3fbddeaa","run_id":"ended","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"f3d6f0e244887a51d6899ff3d91a64bc","expires_at":4951801446.6992,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(2,12,'run_paused','{"at":1798201446.6993556,"status":"awaiting_approval"}',X'555962357F383866776E8686EBDDC0C1',X'85910C2A14D082CC2E8AC5747B3FEC39','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(2,13,'run_resumed','{"at":1798201446.7075756}',X'09E972089D68B8196F57162CB46E542C',X'80E48BFED68E188AFE17612F486D915C','{}');
INSERT INTO "events" VALUES(2,14,'approval_decided','{"at":1798201446.7077634,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"8da394b6","epoch":"c1def924ef279f3a","value":"c50173ad6ed349f16d99fee6f0787049"},"call":2,"approval_id":"ap-ce3fbddeaa","fingerprint":"f3d6f0e244887a51d6899ff3d91a64bc","verdict":"approved","actor":"ada","role":"approver","decided_at":1798201446.7043402,"expires_at":4951801446.6992}',X'A687A161ABBF7AA8333709C511ACCC82',X'B98DC84B6A16EFC1F657D7A856018BFA','{"reason":"checked"}');
INSERT INTO "events" VALUES(2,15,'tool_started','{"at":1798201446.7144535,"call":2,"tool":"label","attempt":1,"key":"5fd86f786d87424e5f47357d654e0754","approval_id":"ap-ce3fbddeaa","deduplicated":false,"closable":false}',X'B2AB313451D2E7EDA03B638F709ECE9E',X'173B9FE0B345ECE901A59CBA8E5ADD1F','{}');
INSERT INTO "events" VALUES(2,16,'tool_completed','{"at":1798201446.722061,"call":2,"tool":"label","key":"5fd86f786d87424e5f47357d654e0754","truncated":false}',X'B76ACDABD078E4579B04C1A3717F68DC',X'59E3FBBBF3CEC71EDBDDFF1C49E8A741','{"value":"labelled"}');
INSERT INTO "events" VALUES(2,17,'model_requested','{"at":1798201446.7298412,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'D47979D528CFAA5952AD175AF60D6FD0',X'FCB6E5799A7BF902F2A649E41C188141','{}');
INSERT INTO "events" VALUES(2,18,'model_replied','{"at":1798201446.7302442,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'55BE8C557108CB7A7F0DB77270D897B8',X'6C1A8345941DEFEFC198284D5E70A23B','{"reply":{"text":"Done.","calls":[],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,19,'answer_accepted','{"at":1798201446.7303317,"status":"completed"}',X'08BDF856A256CE05F9A10F7A11BEB81B',X'4594A47E7FA64FADB155EAEDE8E0EA8C','{"text":"Done.","unanswered":[],"reason":""}');
INSERT INTO "events" VALUES(2,20,'run_completed','{"at":1798201446.7304327,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.028241634368896484}}',X'FDBFEF96C1C30A07013CD1655E7A70BB',X'8243B2EB93A68B65A3EE87DF598DBDA3','{"reason":"answered"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798201446.7315114,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"approved","continue_after_denial":false,"reflect":false}',X'FE203F93E02AF10085D686E53D6B71A2',X'5D1A6597B056F72E3052F2774B82F147','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798201446.7318938}',X'9AC3E300C24D51CCDB1080FD7A3961E4',X'6BCD0A72EF20F37A82EC44F25E0E377F','{}');
INSERT INTO "events" VALUES(3,3,'model_requested','{"at":1798201446.7319343,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'5A31944391F6578FDCD88CF1B1F5FFFA',X'42017B2390736FCEACB84D8C84088CD6','{}');
INSERT INTO "events" VALUES(3,4,'model_replied','{"at":1798201446.732246,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'CC569E7AF261572FD5491450D3C33847',X'E0CD879A9A490D717648F5ABD8943C5F','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,5,'tool_authorized','{"at":1798201446.7325516,"call":1,"tool":"read_ticket","access":"read","required":false}',X'824F77DD8AF60105C86774B84FCDF80B',X'B8DAA3E0CC74AB4A6A75666B12EBF3BC','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(3,6,'tool_started','{"at":1798201446.7326152,"call":1,"tool":"read_ticket","attempt":1}',X'74FD8566B5B010257529A908CC0DD9E9',X'E3720D7511331B407D028FC3917C7154','{}');
INSERT INTO "events" VALUES(3,7,'tool_completed','{"at":1798201446.736963,"call":1,"tool":"read_ticket","truncated":false}',X'037C4569C1FD93DD4498C07FA329BF30',X'FEFEC863ADB9CF738F19F58F264D4B7D','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(3,8,'model_requested','{"at":1798201446.7371354,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'3BD38DF265BC916E924194E90D85BDA5',X'3E66C390D0D144C7B487793F86FC6146','{}');
INSERT INTO "events" VALUES(3,9,'model_replied','{"at":1798201446.7417421,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'9123331938B68BABDC1FB015B24CD669',X'E90E56C143CFB8CF0D09A2C8568F80D7','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,10,'tool_authorized','{"at":1798201446.742207,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'02958A0DAD3D1A238B3DEA41B740626F',X'7D3AFCB3E693D4149A0FE9ED883242B1','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(3,11,'approval_requested','{"at":1798201446.7425373,"call":2,"approval_id":"ap-8e2da48509","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"23a934a0f6e968c3952f8f607f7e3132","expires_at":4951801446.742428}',X'C2946EDC5C94E4350890077CBBE45A4A',X'5DD13889FB6F89200DF21D552B95888D','{"preview":{"id":"ap-8e2da48509","run_id":"approved","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"23a934a0f6e968c3952f8f607f7e3132","expires_at":4951801446.742428,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(3,12,'run_paused','{"at":1798201446.7425954,"status":"awaiting_approval"}',X'9749C3390D8907A97DE4C044068C4416',X'98909780D59D0A070E60BB9BF4BE93C0','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(4,1,'run_started','{"at":1798201446.7611508,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"paused","continue_after_denial":false,"reflect":false}',X'032CA989F374B47079CDFAF563DD8EFA',X'DA81386FB7908023C429CABB785DCC1B','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(4,2,'run_admitted','{"at":1798201446.7657926}',X'4E083D4C6F9C20121079B28058E119F5',X'C9F923741DEC703A5FBF163D5AD6E65C','{}');
INSERT INTO "events" VALUES(4,3,'model_requested','{"at":1798201446.7658465,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'7DF6CD18D3275E7D1EF2168772FB6CD7',X'66BD90BC704B8828E5969FBA88DAA5DA','{}');
INSERT INTO "events" VALUES(4,4,'model_replied','{"at":1798201446.7662733,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'8B4F69C12067C8C496DCE29850829F6C',X'EA3081DB6289FDCB93345D2E6231A22E','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,5,'tool_authorized','{"at":1798201446.766566,"call":1,"tool":"read_ticket","access":"read","required":false}',X'D9D9A8F08641C66DB7460372C2273220',X'F0EAC3AC0E53F8404F62672BE8DF6966','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(4,6,'tool_started','{"at":1798201446.766626,"call":1,"tool":"read_ticket","attempt":1}',X'3AB5B8915682B66CE698D44C5E14A096',X'40A278C0C5C04D3B6A7F0D976A18DF1A','{}');
INSERT INTO "events" VALUES(4,7,'tool_completed','{"at":1798201446.7701821,"call":1,"tool":"read_ticket","truncated":false}',X'6635ADBB487589171B3A9FB46B874CE6',X'E70DBD0AE981DD01DAA45D06F2172CDD','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(4,8,'model_requested','{"at":1798201446.7704146,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'B433BF060CE4A5BD2935FA359EECA3A9',X'099DE2D11717EBFC74B0E47F69466335','{}');
INSERT INTO "events" VALUES(4,9,'model_replied','{"at":1798201446.7708619,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'58F814E28F48B8B0F85190392542ABEC',X'295E25974CABBDB76F2ECE5DB8283058','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,10,'tool_authorized','{"at":1798201446.7711768,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'C2063B6C1B1613C7ECD94654DF3E69BC',X'3CCC494AC6735824377C320359397311','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(4,11,'approval_requested','{"at":1798201446.7714849,"call":2,"approval_id":"ap-7ea9182760","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"a7e7a1962d4ac9c3f468e31887bfa51b","expires_at":4951801446.771351}',X'DCEF0F5CE17B7BB51EE5847609417B29',X'A156C2EA5DC1B09F65B8BC2CBAF11576','{"preview":{"id":"ap-7ea9182760","run_id":"paused","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"a7e7a1962d4ac9c3f468e31887bfa51b","expires_at":4951801446.771351,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(4,12,'run_paused','{"at":1798201446.771539,"status":"awaiting_approval"}',X'92072FED0D9E2B4585CD5A0E90A74099',X'17F504A1CC1703EB7A43D1CC223DC170','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  -- one message a subject
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-8e2da48509','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"8da394b6","epoch":"c1def924ef279f3a","value":"b3c2c4cf530d5bf26bd0c9b1d449bf2f"},"call":2,"approval_id":"ap-8e2da48509","fingerprint":"23a934a0f6e968c3952f8f607f7e3132","verdict":"approved","actor":"ada","role":"approver","decided_at":1798201446.7493405,"expires_at":4951801446.742428}','{"reason":"checked"}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  -- format, key_id, epoch
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','c1def924ef279f3a');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','8da394b6');
CREATE TABLE reviews (
    run      INTEGER NOT NULL,
    reviewer TEXT NOT NULL,
    useful   INTEGER NOT NULL,
    minutes  REAL NOT NULL,
    at       REAL NOT NULL,
    PRIMARY KEY (run, reviewer)
) WITHOUT ROWID;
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
INSERT INTO "runs" VALUES(1,'default','erased',NULL,'ada','desk',NULL,'8da394b6','completed',1.79820144663468027114e+09,1.79820144668457221987e+09,20,0,'erased',NULL,NULL,2);
INSERT INTO "runs" VALUES(2,'default','ended',NULL,'ada','desk','ended','8da394b6','completed',1.79820144669392299654e+09,1.79820144673043274879e+09,20,0,'whole',NULL,NULL,2);
INSERT INTO "runs" VALUES(3,'default','approved',NULL,'ada','desk','approved','8da394b6','awaiting_approval',1.7982014467315113544e+09,1.79820144674259543415e+09,12,0,'whole',NULL,NULL,1);
INSERT INTO "runs" VALUES(4,'default','paused',NULL,'ada','desk','paused','8da394b6','awaiting_approval',1.79820144676115083693e+09,1.7982014467715389729e+09,12,0,'whole',NULL,NULL,1);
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
