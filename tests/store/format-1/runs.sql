BEGIN TRANSACTION;
CREATE TABLE action_heads (
    tenant TEXT PRIMARY KEY,
    length INTEGER NOT NULL,
    seal   TEXT NOT NULL
);
INSERT INTO "action_heads" VALUES('default',1,'caa256fdb21bdbb4d9b87ad32129ea8e');
CREATE TABLE actions (
    tenant TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    key_id TEXT NOT NULL,
    meta   TEXT NOT NULL,
    digest TEXT NOT NULL,  -- keyed, of the reason
    link   TEXT NOT NULL,  -- keyed, of the seal before, meta and digest
    reason TEXT,           -- null once its author is erased
    PRIMARY KEY (tenant, seq)
);
INSERT INTO "actions" VALUES('default',1,'0a0185f6','{"actor":"ada","at":1798208614.7982538,"details":{"runs":["erased"]},"issuer":"application","kind":"forget","subject":"ada"}','ace7ee259e8d8acd79f86023c7df741a','d1f69c50407eaf30f4166efacef3a53b','');
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-08a3109b9d',2,4.95180861473916912075e+09,'used');
INSERT INTO "approvals" VALUES('ap-7e135af2bb',3,4.9518086147762346268e+09,'decided');
INSERT INTO "approvals" VALUES('ap-8709652fd8',1,4.95180861469117736825e+09,'used');
INSERT INTO "approvals" VALUES('ap-a6b5ad9015',4,4.95180861478938579576e+09,'pending');
CREATE TABLE credentials (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,  -- of the secret, which is never stored
    kind       TEXT NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    tenant     TEXT NOT NULL,
    name       TEXT NOT NULL,
    issuer     TEXT NOT NULL,         -- of the principal that it stands for
    label      TEXT NOT NULL,
    created_at REAL NOT NULL,
    expires_at REAL NOT NULL,
    revoked_at REAL
);
CREATE TABLE effects (
    key   TEXT PRIMARY KEY,
    run   INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('reserved', 'applied', 'closed'))
) WITHOUT ROWID;
INSERT INTO "effects" VALUES('525454f2f793f654d16fad1cb6721572',2,'applied');
INSERT INTO "effects" VALUES('752ccd35dda2832be1ccd83356b09bef',1,'applied');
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
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798208614.6826158,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"erased","continue_after_denial":false,"reflect":false}',X'CE4E85C3932BD584FC1436989A954DED',X'9B2335CDBA3209F4F5FB9FF6588BA000',NULL);
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798208614.684344}',X'26429D86298D4CAD9AAD8D8B6C1BC437',X'4CE8F9D3B2B9F4BD818F50408CDA9286',NULL);
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798208614.6845431,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'4C18AF468C54C974FC5E60EF918F8A2C',X'C038239A04F3D8777AC26BB659C58DC8',NULL);
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798208614.6850162,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2DBC235B4C0AB59C4B3CCA7994808219',X'1236D2E4057CD8D786BE9A4387637D4A',NULL);
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798208614.6855938,"call":1,"tool":"read_ticket","access":"read","required":false}',X'BD747D300A8C7BF9F87B058AEC98CC92',X'25F00A01B5DA39FF714CCDF644F111DF',NULL);
INSERT INTO "events" VALUES(1,6,'tool_started','{"at":1798208614.6856656,"call":1,"tool":"read_ticket","attempt":1}',X'B954AA1776652D8E2383D95855D23B18',X'8939FF81009D2811AD5942373448AFA2',NULL);
INSERT INTO "events" VALUES(1,7,'tool_completed','{"at":1798208614.6898906,"call":1,"tool":"read_ticket","truncated":false}',X'DBEFEB424A07051F23BE6471F0D517EE',X'C44537BD0F523692036C53C30CFD5401',NULL);
INSERT INTO "events" VALUES(1,8,'model_requested','{"at":1798208614.6901197,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'A34C56649456EAB0452F2C999E2BC9F5',X'A9CCFC38A0C118EA54F329C8A40D695D',NULL);
INSERT INTO "events" VALUES(1,9,'model_replied','{"at":1798208614.6905441,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'5B769616E58DA45FED4800631FD6725F',X'D0ED12738FFBB0409268DF770BA7BBA2',NULL);
INSERT INTO "events" VALUES(1,10,'tool_authorized','{"at":1798208614.6910224,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'75128464F3C105AC7F307D5C3BED111F',X'D89026F531B91AC707228C1AC7717060',NULL);
INSERT INTO "events" VALUES(1,11,'approval_requested','{"at":1798208614.691692,"call":2,"approval_id":"ap-8709652fd8","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"7472029dbc226cd955a28da924711a91","expires_at":4951808614.691177}',X'B1997CAE82E86806632864EE30966DC8',X'8BEBC9BB836B7AEA9AB60F37A735BEC0',NULL);
INSERT INTO "events" VALUES(1,12,'run_paused','{"at":1798208614.6917617,"status":"awaiting_approval","until":4951808614.691177}',X'C55F0B0A694C3FFD8AE244DEF45E4B48',X'33D59555F19538EEC5BAB84092FD41AF',NULL);
INSERT INTO "events" VALUES(1,13,'run_resumed','{"at":1798208614.715258}',X'18DB77885748AF2846AF5E7F455387BA',X'1462A8B1F360D7770D1907D301E247EE',NULL);
INSERT INTO "events" VALUES(1,14,'approval_decided','{"at":1798208614.715629,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"0a0185f6","epoch":"ad401288159b6b3b","value":"4153c7efe5a8b69362394d848e335f1a"},"call":2,"approval_id":"ap-8709652fd8","fingerprint":"7472029dbc226cd955a28da924711a91","verdict":"approved","actor":"ada","role":"approver","decided_at":1798208614.7041397,"expires_at":4951808614.691177}',X'F6FD9121EE8FCA6DD530E599F77A97FE',X'36C3B0555B27D32F11173B0C3124107B',NULL);
INSERT INTO "events" VALUES(1,15,'tool_started','{"at":1798208614.7183201,"call":2,"tool":"label","attempt":1,"key":"752ccd35dda2832be1ccd83356b09bef","approval_id":"ap-8709652fd8","deduplicated":false,"closable":false}',X'52B3D2797AE8850E79D3579D60EB1A44',X'12730CDC39989C8692847FF73E04E90A',NULL);
INSERT INTO "events" VALUES(1,16,'tool_completed','{"at":1798208614.7262676,"call":2,"tool":"label","key":"752ccd35dda2832be1ccd83356b09bef","truncated":false}',X'C6818BBC918A8B5B440078733A208928',X'A72DFFF69B1C4C70423440A809A0D7F0',NULL);
INSERT INTO "events" VALUES(1,17,'model_requested','{"at":1798208614.7298212,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'978766DE4883AC59972C0A21F3E6110D',X'55351DDDE2EBF876F8082C41E28AB2B3',NULL);
INSERT INTO "events" VALUES(1,18,'model_replied','{"at":1798208614.7302263,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'E9DF1C74CA7267E32B9FF0ABDB854A65',X'5727C800980FB7C5C5E4C1C90A6BC30D',NULL);
INSERT INTO "events" VALUES(1,19,'answer_accepted','{"at":1798208614.730317,"status":"completed"}',X'2F982FC6208357E3A46E97EF88D35E55',X'952C1A15042B715FF89CE71D7D370103',NULL);
INSERT INTO "events" VALUES(1,20,'run_completed','{"at":1798208614.7304142,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.024280071258544922}}',X'383B4336F1D5039F8329C588A6D60C3A',X'552A687D2A81B9CD0F15DEFF2EC82146',NULL);
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798208614.7314925,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"ended","continue_after_denial":false,"reflect":false}',X'95A76311DE128B9E029F07832C5B0774',X'9CD028CAE41D011662B65AFA303E5546','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798208614.7319932}',X'1308161D036A09F874B137E6AFD6E263',X'1B3DF72FB79A799AE7904B827113FC1E','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798208614.7320611,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'018F209336D19A1B980811C95CA01D61',X'48138CBC823F3E761A8B0A0F1022BB95','{}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798208614.7323997,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'319FDDA315B38D4D22F9199DD1883206',X'B03265685378D0352D725B8349E802CC','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798208614.7326968,"call":1,"tool":"read_ticket","access":"read","required":false}',X'46B14427B75594675B4714F02687EC59',X'1531330528D079982C6EBBA98B5ABE76','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(2,6,'tool_started','{"at":1798208614.7327583,"call":1,"tool":"read_ticket","attempt":1}',X'BFA0104638C6EBCD20D7100C9FC5B7FA',X'C613548019CBA3C74D2EBE1FF182EF2E','{}');
INSERT INTO "events" VALUES(2,7,'tool_completed','{"at":1798208614.7380764,"call":1,"tool":"read_ticket","truncated":false}',X'57E222D5367F9FCED4E6CCD88E5178E5',X'7E4B5B236056867981CF25D9B29C0138','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(2,8,'model_requested','{"at":1798208614.7382958,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'E9BFAE7A8F5C5345070D676FF80E4C72',X'B3DC29A8D1BC5D2813828EB0588C192C','{}');
INSERT INTO "events" VALUES(2,9,'model_replied','{"at":1798208614.7387235,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'EC730E5042DF0A4213424E35B8EA9D17',X'E485DF9BE806A920CCE016293B128480','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,10,'tool_authorized','{"at":1798208614.7389984,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'82649B25B9800FAB3B9F50AA7346678D',X'16A94261BE7E8599059B7EAEF06F582D','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(2,11,'approval_requested','{"at":1798208614.7392645,"call":2,"approval_id":"ap-08a3109b9d","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"e8bafb5524a2eb026136884e7b0320a9","expires_at":4951808614.739169}',X'E672B8C57D1022A964F7E500031FEA90',X'6D68E02C178E81F7A3406B8B8F952EF2','{"preview":{"id":"ap-08a3109b9d","run_id":"ended","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"e8bafb5524a2eb026136884e7b0320a9","expires_at":4951808614.739169,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(2,12,'run_paused','{"at":1798208614.7393324,"status":"awaiting_approval","until":4951808614.739169}',X'FF7519D294BFAAC244605537DC0EB38A',X'2AC4B20BA8BEFD39EDC4C02690967630','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(2,13,'run_resumed','{"at":1798208614.753044}',X'D9B84613D8E157DB598E3766153920FB',X'07167C8D01A4049CFBF5FF1A0AB45E2C','{}');
INSERT INTO "events" VALUES(2,14,'approval_decided','{"at":1798208614.7532136,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"0a0185f6","epoch":"ad401288159b6b3b","value":"87d89ad2a0da47aea91953f75734a8e9"},"call":2,"approval_id":"ap-08a3109b9d","fingerprint":"e8bafb5524a2eb026136884e7b0320a9","verdict":"approved","actor":"ada","role":"approver","decided_at":1798208614.7440743,"expires_at":4951808614.739169}',X'726DECAEC1335BB7FD8A93B6AAC0CCCF',X'7CD554BC6D958D48E8D0898CAD5B5095','{"reason":"checked"}');
INSERT INTO "events" VALUES(2,15,'tool_started','{"at":1798208614.7623148,"call":2,"tool":"label","attempt":1,"key":"525454f2f793f654d16fad1cb6721572","approval_id":"ap-08a3109b9d","deduplicated":false,"closable":false}',X'0B3114E4D2074FBC15A5CAE26A0B8A6F',X'A94AFF2305D4D477CE585167F77DB38B','{}');
INSERT INTO "events" VALUES(2,16,'tool_completed','{"at":1798208614.7662203,"call":2,"tool":"label","key":"525454f2f793f654d16fad1cb6721572","truncated":false}',X'580009A0AFFD367C975C8BBAF222C497',X'719A1DAC876152A29A7CB3F7E282F78B','{"value":"labelled"}');
INSERT INTO "events" VALUES(2,17,'model_requested','{"at":1798208614.769427,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'F36A69CFED0C28FA309C434B1DC134F1',X'9AD85353DB3CCDFE09D62563F6FB1AD3','{}');
INSERT INTO "events" VALUES(2,18,'model_replied','{"at":1798208614.7698202,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'94DD777739DE0CEE9A3C8ADF94E8762B',X'2B0C4874EC76445B136E3B6AFB79EEFC','{"reply":{"text":"Done.","calls":[],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,19,'answer_accepted','{"at":1798208614.7699065,"status":"completed"}',X'8C69BA01BF3A287EBB9E41EDF40E6D16',X'B8D1A344F643259992636A2A2438B0B9','{"text":"Done.","unanswered":[],"reason":""}');
INSERT INTO "events" VALUES(2,20,'run_completed','{"at":1798208614.769975,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.024750947952270508}}',X'192003C7FC7DCC399096A3A62C2C1B6C',X'792BADFB9641AD5ED0B525796077EEA3','{"reason":"answered"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798208614.7708573,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"approved","continue_after_denial":false,"reflect":false}',X'8DE1B5AF4EFEFC928DAC768CD90A02D2',X'7C1AF4BF1DE172551CCE5DD3AF59E16D','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798208614.7713196}',X'F32EE0A5CD62901038EF5CCA0E295B3A',X'CECA8A83BB18D3CB078AB48529DB9BFD','{}');
INSERT INTO "events" VALUES(3,3,'model_requested','{"at":1798208614.7713938,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'39662314C8F9A4ECDCC6C8BA95147904',X'16937A624F230BF0FE98AC7C04F90170','{}');
INSERT INTO "events" VALUES(3,4,'model_replied','{"at":1798208614.7717116,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'15E9CDE842AAFEA25F135BDB21AFA7C9',X'57947329EBFBB06ECA1EEE91B204944E','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,5,'tool_authorized','{"at":1798208614.7719762,"call":1,"tool":"read_ticket","access":"read","required":false}',X'98F8CE1BD7F58244AEB7804C933CCA2A',X'51D8BC3D3071540D6D855510782B419B','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(3,6,'tool_started','{"at":1798208614.7720337,"call":1,"tool":"read_ticket","attempt":1}',X'22317E0385B1091E03CE499D5BB63ED9',X'843BF5042A5269F7C032CCF704F9A5D8','{}');
INSERT INTO "events" VALUES(3,7,'tool_completed','{"at":1798208614.7752566,"call":1,"tool":"read_ticket","truncated":false}',X'7CB509311BC6FF9D1CB7ABB1958CDE2B',X'90C49EB3F9ECED24F429AE0F3475DE56','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(3,8,'model_requested','{"at":1798208614.7754576,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'26F8576CB3A91453E1C13FBFDB4289B3',X'106394ECB7D385FB999999F1C65B7314','{}');
INSERT INTO "events" VALUES(3,9,'model_replied','{"at":1798208614.7757957,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2271C090682D295B20ECCDDD6BBB5E6A',X'F3C25C40D0A708D7CC414DA5BD447646','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,10,'tool_authorized','{"at":1798208614.7760625,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'D65AAA7045C9710E8E85EDDF8D59A678',X'9BC88988CD3AC131E1E29ECCA25F5958','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(3,11,'approval_requested','{"at":1798208614.7763314,"call":2,"approval_id":"ap-7e135af2bb","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"56075ed08992a79f40d7b77533373524","expires_at":4951808614.776235}',X'A390AB96A8EB699C935D91BEEC688E82',X'EC46B0BD3793641F3D2EBAE024098546','{"preview":{"id":"ap-7e135af2bb","run_id":"approved","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"56075ed08992a79f40d7b77533373524","expires_at":4951808614.776235,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(3,12,'run_paused','{"at":1798208614.7764034,"status":"awaiting_approval","until":4951808614.776235}',X'BA702DC433CE12FDEE3A085E8072C59C',X'AA72BB606F46791B5BA833C4A68EA09E','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(4,1,'run_started','{"at":1798208614.7859635,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"paused","continue_after_denial":false,"reflect":false}',X'57AA536B57DD90BAE683FC502B0A4E06',X'7A56C8890409DE9005FEC42735BF12EA','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(4,2,'run_admitted','{"at":1798208614.7871258}',X'A36B98A7B5746E9721DA0B24914DC33C',X'C7C4B1D969C67A82FDAB11E2D863DF88','{}');
INSERT INTO "events" VALUES(4,3,'model_requested','{"at":1798208614.7871995,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'8D4F072FB523BC0AADF7EC34D5D85E47',X'D8266D6197C6BFBA12168404EAE8B3C2','{}');
INSERT INTO "events" VALUES(4,4,'model_replied','{"at":1798208614.7875717,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'4D2F013050D29F4F158581DA10B91875',X'DDA2BBDCC239BBC06B78269B0E59BBD1','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,5,'tool_authorized','{"at":1798208614.7878273,"call":1,"tool":"read_ticket","access":"read","required":false}',X'E432A81135888C2B146C13B5B66316FF',X'98C5A994CB0C8BEA37C19D51BCE251EE','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(4,6,'tool_started','{"at":1798208614.7878807,"call":1,"tool":"read_ticket","attempt":1}',X'B99645CBF4735834D8190A1B5C51BAEA',X'29960CDEE13390759ACE2BDF25DF9679','{}');
INSERT INTO "events" VALUES(4,7,'tool_completed','{"at":1798208614.7885475,"call":1,"tool":"read_ticket","truncated":false}',X'BA2C781128CD20B0D7AF7B1947FCC32D',X'C6E693A04FA37C99461130EEC0C2CF0D','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(4,8,'model_requested','{"at":1798208614.7886915,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'62BD65688AF2B02091740F47CFD348CE',X'2E069B68CD07DB0E6EF0F680D245BD82','{}');
INSERT INTO "events" VALUES(4,9,'model_replied','{"at":1798208614.788977,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'1556843473408DE73F2067E9EC3F4722',X'1996E0A1095901398B5E9943B97D6718','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,10,'tool_authorized','{"at":1798208614.78921,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'893BE8F1BD26BC7C5789403BFEEB1287',X'71A242627AE10185E22C65828ADFC55B','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(4,11,'approval_requested','{"at":1798208614.7894888,"call":2,"approval_id":"ap-a6b5ad9015","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"515775aa3f1cdf32163f0e51d2688d7e","expires_at":4951808614.789386}',X'70BBF0BD1F8E190C0614FC9D670538E2',X'4CA15BE9F4FD28BA5230145BD779B661','{"preview":{"id":"ap-a6b5ad9015","run_id":"paused","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"515775aa3f1cdf32163f0e51d2688d7e","expires_at":4951808614.789386,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(4,12,'run_paused','{"at":1798208614.7936258,"status":"awaiting_approval","until":4951808614.789386}',X'E43489A6F9E0DBD6B4C29B37EB1DA313',X'627C1E01F927156380375301325C651F','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  -- one message a subject
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-7e135af2bb','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"0a0185f6","epoch":"ad401288159b6b3b","value":"582866ef46ad4b95160d53b1e458e5d2"},"call":2,"approval_id":"ap-7e135af2bb","fingerprint":"56075ed08992a79f40d7b77533373524","verdict":"approved","actor":"ada","role":"approver","decided_at":1798208614.7826793,"expires_at":4951808614.776235}','{"reason":"checked"}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  -- format, key_id, epoch
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','ad401288159b6b3b');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','0a0185f6');
CREATE TABLE people (
    tenant      TEXT NOT NULL,
    name        TEXT NOT NULL,
    group_names TEXT NOT NULL,  -- a JSON list
    role_names  TEXT NOT NULL,  -- a JSON list
    subject     TEXT,           -- who the identity provider says that they are, once it has
    removed_at  REAL,
    PRIMARY KEY (tenant, name)
);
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
    model        TEXT NOT NULL,
    prompt_revision TEXT NOT NULL,
    conversation TEXT,
    key_id       TEXT NOT NULL,
    status       TEXT NOT NULL,
    started_at   REAL NOT NULL,
    updated_at   REAL NOT NULL,      -- when its status last changed
    length       INTEGER NOT NULL DEFAULT 0,
    cancelled    INTEGER NOT NULL DEFAULT 0,
    kept         TEXT NOT NULL DEFAULT 'whole',  -- whole, erased (no text) or pruned (a tombstone)
    -- Workers advance a run that has a lane, from when it is due.
    lane         TEXT,
    due_at       REAL,
    -- The lease. Each taking raises the fence, and an append must name the current one.
    holder       TEXT,
    lease_until  REAL,
    fence        INTEGER NOT NULL DEFAULT 1,
    UNIQUE (tenant, id)
);
INSERT INTO "runs" VALUES(1,'default','erased',NULL,'ada','desk','scripted','12ae32cb',NULL,'0a0185f6','completed',1.79820861468261575699e+09,1.79820861473041415214e+09,20,0,'erased',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(2,'default','ended',NULL,'ada','desk','scripted','12ae32cb','ended','0a0185f6','completed',1.79820861473149251931e+09,1.79820861476997494697e+09,20,0,'whole',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(3,'default','approved',NULL,'ada','desk','scripted','12ae32cb','approved','0a0185f6','awaiting_approval',1.7982086147708573341e+09,1.79820861477640342711e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(4,'default','paused',NULL,'ada','desk','scripted','12ae32cb','paused','0a0185f6','awaiting_approval',1.79820861478596353538e+09,1.79820861479362583161e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
CREATE TABLE switches (
    tenant TEXT NOT NULL,
    kind   TEXT NOT NULL,
    name   TEXT NOT NULL,
    actor  TEXT NOT NULL,
    at     REAL NOT NULL,
    PRIMARY KEY (tenant, kind, name)
) WITHOUT ROWID;
CREATE TABLE tallies (
    tenant          TEXT NOT NULL,
    day             INTEGER NOT NULL,  -- of the run's end, counted in UTC from 1970
    agent           TEXT NOT NULL,
    model           TEXT NOT NULL,
    prompt_revision TEXT NOT NULL,
    measure         TEXT NOT NULL,     -- such as tokens, status:completed or failure:timeout
    amount          REAL NOT NULL,
    PRIMARY KEY (tenant, day, agent, model, prompt_revision, measure)
);
CREATE INDEX credentials_by_person ON credentials (tenant, name);
CREATE INDEX runs_due ON runs (lane, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_by_tenant ON runs (tenant, no) WHERE root IS NULL;
CREATE INDEX runs_by_owner ON runs (tenant, owner, no) WHERE root IS NULL;
CREATE INDEX runs_by_agent ON runs (tenant, agent, no) WHERE root IS NULL;
CREATE INDEX runs_by_status ON runs (tenant, status, no) WHERE root IS NULL;
CREATE INDEX runs_by_conversation ON runs (tenant, owner, conversation, no) WHERE conversation IS NOT NULL;
CREATE INDEX approvals_open ON approvals (run) WHERE state IN ('pending', 'decided');
COMMIT;
