BEGIN TRANSACTION;
CREATE TABLE action_heads (
    tenant TEXT PRIMARY KEY,
    length INTEGER NOT NULL,
    seal   TEXT NOT NULL
);
INSERT INTO "action_heads" VALUES('default',1,'8bb4f8a4d1d4016fe3d6f10f2fe86135');
CREATE TABLE actions (
    tenant TEXT NOT NULL,
    seq    INTEGER NOT NULL,
    key_id TEXT NOT NULL,
    meta   TEXT NOT NULL,
    digest TEXT NOT NULL,  
    link   TEXT NOT NULL,  
    reason TEXT,           
    PRIMARY KEY (tenant, seq)
);
INSERT INTO "actions" VALUES('default',1,'f948b024','{"actor":"ada","at":1798210253.5668511,"details":{"runs":["erased"]},"issuer":"application","kind":"forget","subject":"ada"}','a94398a258203a7d4b8174a13588da70','713b5b3e0ca889a2115bc322df2b3d6f','');
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-3652223ff5',4,4951810253.55945,'pending');
INSERT INTO "approvals" VALUES('ap-d8e6e1bec2',3,4.95181025353125381458e+09,'decided');
INSERT INTO "approvals" VALUES('ap-e91173e777',2,4.95181025348725223529e+09,'used');
INSERT INTO "approvals" VALUES('ap-f8eebd0916',1,4.95181025340849781044e+09,'used');
CREATE TABLE checkpoints (
    tenant     TEXT NOT NULL,
    id         TEXT NOT NULL,
    owner      TEXT NOT NULL,
    content    TEXT,               
    key_id     TEXT NOT NULL,
    signature  BLOB NOT NULL,      
    paused     INTEGER NOT NULL DEFAULT 0,  
    updated_at REAL NOT NULL,
    
    holder     TEXT,
    held_until REAL,
    fence      INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (tenant, id)
);
CREATE TABLE credentials (
    id         TEXT PRIMARY KEY,
    digest     TEXT NOT NULL UNIQUE,  
    kind       TEXT NOT NULL CHECK (kind IN ('token', 'link', 'session')),
    tenant     TEXT NOT NULL,
    name       TEXT NOT NULL,
    issuer     TEXT NOT NULL,         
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
INSERT INTO "effects" VALUES('4145ded1720d94b68473b34a31d0f0fb',2,'applied');
INSERT INTO "effects" VALUES('e975c1394594a0f2cbd2d798839832c7',1,'applied');
CREATE TABLE errands (
    kind     TEXT NOT NULL,
    tenant   TEXT NOT NULL,
    subject  TEXT NOT NULL,  
    awaited  TEXT,           
    due_at   REAL,           
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, tenant, subject)
);
CREATE TABLE events (
    run     INTEGER NOT NULL,
    seq     INTEGER NOT NULL,
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    digest  BLOB NOT NULL,  
    link    BLOB NOT NULL,  
    payload TEXT,           
    PRIMARY KEY (run, seq)
);
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798210253.3907413,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"erased","continue_after_denial":false,"reflect":false}',X'AF10D383DD8DC6A7C3B9B7C914A719DD',X'5128190D8D00A4A5EB06CD02F4343336',NULL);
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798210253.3981624}',X'3F6314BCA63F456E9E7F2919998DCB6F',X'1641506742EC494739FA6568198E046F',NULL);
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798210253.3983743,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'13D84946FC66D46B36580B694F1DA6AE',X'06AE655ECD5EC0D9E1B5BC90CF7011CF',NULL);
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798210253.3989637,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'F1BE526E056E7D1385EE56CD2123AC86',X'AA29CEC914F61663FB4F23F551B7D1BA',NULL);
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798210253.3998303,"call":1,"tool":"read_ticket","access":"read","required":false}',X'1C18F2C732F6DCB5E8080FDD6EDEB187',X'FB20A3CC5EB647790077BA20E23A9041',NULL);
INSERT INTO "events" VALUES(1,6,'tool_started','{"at":1798210253.3999467,"call":1,"tool":"read_ticket","attempt":1}',X'CD315D24047AD63495540E8279EA595E',X'736EBB81172D8BD87D67BB6BA97A9FF4',NULL);
INSERT INTO "events" VALUES(1,7,'tool_completed','{"at":1798210253.4066532,"call":1,"tool":"read_ticket","truncated":false}',X'F659DE6C9C0E20CBA1DC769D2320F836',X'1915715E3180D81457BC340B766BD47C',NULL);
INSERT INTO "events" VALUES(1,8,'model_requested','{"at":1798210253.4071088,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'E14AAB5E6E558429102EFD0F4BBB0BB3',X'62E1F805A8D4CDB9740EA8EAD5A7F37E',NULL);
INSERT INTO "events" VALUES(1,9,'model_replied','{"at":1798210253.4077532,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'1420C895C3E74E3A5DFE4A083F20A17F',X'D75B1568936B1D9EE0162D6F2A8589F4',NULL);
INSERT INTO "events" VALUES(1,10,'tool_authorized','{"at":1798210253.4083252,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'A3F4B907AD6741FA3D4107376011ABD4',X'43E46224B9C69AF29CD2637D05E3857D',NULL);
INSERT INTO "events" VALUES(1,11,'approval_requested','{"at":1798210253.4093843,"call":2,"approval_id":"ap-f8eebd0916","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"dccfc875b2815dedf8cf3ae55f79881e","expires_at":4951810253.408498}',X'01A3A72902A64AA227ED0229A95E93E0',X'567889984D3A18844181DD0D419D7915',NULL);
INSERT INTO "events" VALUES(1,12,'run_paused','{"at":1798210253.4094732,"status":"awaiting_approval","until":4951810253.408498}',X'819871FA53CCCFF2F87978C2AD8922A7',X'A558F3E1DB9D5F9BD7233E5622B92F1D',NULL);
INSERT INTO "events" VALUES(1,13,'run_resumed','{"at":1798210253.4435952}',X'F4821AD2B943ACAA3F7FBAE089C456ED',X'DB9F026C9B5EFA76274C0C8CDC5D3160',NULL);
INSERT INTO "events" VALUES(1,14,'approval_decided','{"at":1798210253.4442096,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"f948b024","epoch":"3585a716673147fc","value":"4c8574ca2515f6a84ba51db6c0723ca5"},"call":2,"approval_id":"ap-f8eebd0916","fingerprint":"dccfc875b2815dedf8cf3ae55f79881e","verdict":"approved","actor":"ada","role":"approver","decided_at":1798210253.4251056,"expires_at":4951810253.408498}',X'87EEC81E41A8D3AA9DCAF9754B6BF43E',X'54DB6B55440860F4BB4792504EDEB7CF',NULL);
INSERT INTO "events" VALUES(1,15,'tool_started','{"at":1798210253.4514189,"call":2,"tool":"label","attempt":1,"key":"e975c1394594a0f2cbd2d798839832c7","approval_id":"ap-f8eebd0916","deduplicated":false,"closable":false}',X'884A6F4019E970C9427C254842237F0E',X'8085D279AA56051AC0FA164A92A51523',NULL);
INSERT INTO "events" VALUES(1,16,'tool_completed','{"at":1798210253.4666793,"call":2,"tool":"label","key":"e975c1394594a0f2cbd2d798839832c7","truncated":false}',X'4731DB6ACF3753446B87F07859EEFE8B',X'72CA8D60465EF19BEB56923810BB83AB',NULL);
INSERT INTO "events" VALUES(1,17,'model_requested','{"at":1798210253.473877,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'1C41E0AB2410A4A5E1F70D6360E23F8E',X'7DB7083401B1EF4C10E1E1AB6ECED9A3',NULL);
INSERT INTO "events" VALUES(1,18,'model_replied','{"at":1798210253.474329,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2151D62B812BCA0AC62B2AB6AB528024',X'80B45BCBD329CB7F7FBCF79EBB9F69D6',NULL);
INSERT INTO "events" VALUES(1,19,'answer_accepted','{"at":1798210253.4744394,"status":"completed"}',X'B7F0EBA9317965AF6A116B84C9E9F869',X'A629304795BDE905E3A62D96D9161B69',NULL);
INSERT INTO "events" VALUES(1,20,'run_completed','{"at":1798210253.474521,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.04963541030883789}}',X'E2946ECFEF10B1E2715D3F293EA7AD5F',X'C19264F8FAA87472184F75662A2FCE3D',NULL);
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798210253.4762287,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"ended","continue_after_denial":false,"reflect":false}',X'78476589E58302AE73F64E11E18DED7B',X'E00E4D14A6BEA2B871887861362C3CCA','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798210253.4768023}',X'BFAB7858DEABC5FF66217C83225E2273',X'D764F8A01933BD77BB3606D796AAE804','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798210253.4768639,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'98053929196578BF35064F234C98F6A7',X'D50E57DF29DF3693ACB3E4424424C8FF','{}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798210253.4772277,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'541D8BB5B34337359471E05FB21E9B71',X'6EBA8CA35686F0123E65220F6E157B83','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798210253.4816675,"call":1,"tool":"read_ticket","access":"read","required":false}',X'6A792FAEFDC13A6D24FB6F8A0CF2DFCA',X'EF17A89BDFC23BF40DA90C5C0498467F','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(2,6,'tool_started','{"at":1798210253.4817598,"call":1,"tool":"read_ticket","attempt":1}',X'1D0EE8213CA068DE62531DA4C54B2116',X'E914940F1C017559CF4783B8ED17329B','{}');
INSERT INTO "events" VALUES(2,7,'tool_completed','{"at":1798210253.486077,"call":1,"tool":"read_ticket","truncated":false}',X'FFDD1F5488B03F4FC0E9F39471D8142E',X'FDA4DB611F38C18FA5EC8011EDFA0646','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(2,8,'model_requested','{"at":1798210253.4863174,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'49A256998DC90A601B12B634B379F075',X'04AA4A04D3FF550568752B4B66193D50','{}');
INSERT INTO "events" VALUES(2,9,'model_replied','{"at":1798210253.4867322,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'C0937AB9A518B12A43015F00186CE258',X'5A7AD001122423EE742E313D9DF5BC2D','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,10,'tool_authorized','{"at":1798210253.487057,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'BCCAD81353E862FEC4FA36CF83138E35',X'BBA8EFEEF7C72835D17A2B10EAE1857B','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(2,11,'approval_requested','{"at":1798210253.4873567,"call":2,"approval_id":"ap-e91173e777","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"ee8e12d55ee296d05798fc687d41a188","expires_at":4951810253.487252}',X'4A98C21CDA4D98DB44D1E953C7CE62AF',X'2142EB855D83A4A448D2AE2167A2153E','{"preview":{"id":"ap-e91173e777","run_id":"ended","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"ee8e12d55ee296d05798fc687d41a188","expires_at":4951810253.487252,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(2,12,'run_paused','{"at":1798210253.48742,"status":"awaiting_approval","until":4951810253.487252}',X'2560EC7448EF6B7B86C9257C5066231D',X'5C9E96C6631A77E1AF175F6670080D7F','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(2,13,'run_resumed','{"at":1798210253.5035207}',X'C62BEB5F637117A6DDD666C5FA2F635A',X'D5E8FEE6D6EFEEF58969DFFCD06CCCEC','{}');
INSERT INTO "events" VALUES(2,14,'approval_decided','{"at":1798210253.5038927,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"f948b024","epoch":"3585a716673147fc","value":"7f9024ade7487cad57ed4deed9256770"},"call":2,"approval_id":"ap-e91173e777","fingerprint":"ee8e12d55ee296d05798fc687d41a188","verdict":"approved","actor":"ada","role":"approver","decided_at":1798210253.4948153,"expires_at":4951810253.487252}',X'B3CFFA4CAC0DAEFD68F302199781156C',X'651CDB2171CF6DE3B398A988EA45856A','{"reason":"checked"}');
INSERT INTO "events" VALUES(2,15,'tool_started','{"at":1798210253.5125144,"call":2,"tool":"label","attempt":1,"key":"4145ded1720d94b68473b34a31d0f0fb","approval_id":"ap-e91173e777","deduplicated":false,"closable":false}',X'250B59580E71BB6B9D794FC516C15550',X'D214EAC4AD21EDF61FAA2D98BADE491D','{}');
INSERT INTO "events" VALUES(2,16,'tool_completed','{"at":1798210253.5183048,"call":2,"tool":"label","key":"4145ded1720d94b68473b34a31d0f0fb","truncated":false}',X'695315DCD82B289B8F000CD98E6CF466',X'D9FEDD73EEDE08FBD8AB53EA004CD0C0','{"value":"labelled"}');
INSERT INTO "events" VALUES(2,17,'model_requested','{"at":1798210253.5218134,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'373ACD2D402F02CB466AB02733D5F902',X'F2C4667981C1AE679B080B123F71D18C','{}');
INSERT INTO "events" VALUES(2,18,'model_replied','{"at":1798210253.5222304,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'571DD494927254CE6D8FAB3544735810',X'E180703097DFF45C043FEB489BA80013','{"reply":{"text":"Done.","calls":[],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,19,'answer_accepted','{"at":1798210253.522346,"status":"completed"}',X'3BB95E98A5A0E41009C371C5E2413FAC',X'263C41CC090CEC3D7BE09FEF9092BDC2','{"text":"Done.","unanswered":[],"reason":""}');
INSERT INTO "events" VALUES(2,20,'run_completed','{"at":1798210253.5224216,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.030069351196289062}}',X'09093B6F8C59B126A2484B57B82B2B57',X'4DCF6357463F6A66E07FDD7E430F742C','{"reason":"answered"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798210253.523573,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"approved","continue_after_denial":false,"reflect":false}',X'E1F285598F8CF73D51516082E7707ECF',X'2B003FB27BD4A7F6CE3271F12F1BE3B2','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798210253.5240715}',X'773256340108539E416E3956742EDE3B',X'C77C82CA3CB69EAFD1A655B51E0C4498','{}');
INSERT INTO "events" VALUES(3,3,'model_requested','{"at":1798210253.524121,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'67B17320F19D306C945C964AFA1CE89F',X'0A2AD961DBC85DB87F459CC5B68116A3','{}');
INSERT INTO "events" VALUES(3,4,'model_replied','{"at":1798210253.5244973,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'D88574680B77B11D61B39E8125F1FE2F',X'BF46C31DC370780343122B8081EE6849','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,5,'tool_authorized','{"at":1798210253.5247984,"call":1,"tool":"read_ticket","access":"read","required":false}',X'288AD643FD0D38BFCFAE23648FC9E79C',X'5FA7A47DC6ECE1CB898EA266A6B966E4','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(3,6,'tool_started','{"at":1798210253.5248601,"call":1,"tool":"read_ticket","attempt":1}',X'2255037AF0BB553B0D4AAC25BB8347DE',X'193631458F1A5B8B442DADF455760E28','{}');
INSERT INTO "events" VALUES(3,7,'tool_completed','{"at":1798210253.5300777,"call":1,"tool":"read_ticket","truncated":false}',X'29C657F1C65118AC38AFE52583C083C3',X'76828B1FE4053B097AF4977565BF242F','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(3,8,'model_requested','{"at":1798210253.5303032,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'993C9E5E9C1161E951D94EDC27ECA5CF',X'D2861140E0BE07A0D5C2194EC27E56B3','{}');
INSERT INTO "events" VALUES(3,9,'model_replied','{"at":1798210253.5307255,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'3E487B53D552BF52F645186DFF06D1D3',X'28A241210DB67843283145332847AC5E','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,10,'tool_authorized','{"at":1798210253.5310545,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'0BE94905FC234FCA5629BC357DA1F3F2',X'4496C2D041814852306E1A5A91053A65','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(3,11,'approval_requested','{"at":1798210253.5313606,"call":2,"approval_id":"ap-d8e6e1bec2","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"efec78f162f3768ca6af1b729c536ea3","expires_at":4951810253.531254}',X'10E3443075109B1FF0CA512D7284D2B6',X'A4E776BCC27EE7ED35C857DAE28CC564','{"preview":{"id":"ap-d8e6e1bec2","run_id":"approved","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"efec78f162f3768ca6af1b729c536ea3","expires_at":4951810253.531254,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(3,12,'run_paused','{"at":1798210253.531424,"status":"awaiting_approval","until":4951810253.531254}',X'37F4592156A4F457651F19C78B9E9FD6',X'8B3283C24E8397D4D0E47FCFEDAB1FC2','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(4,1,'run_started','{"at":1798210253.5500557,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"paused","continue_after_denial":false,"reflect":false}',X'BEEABB5498119D4C590C1B3FFDC07673',X'587F4C083F494D17866C97B99D6D5533','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(4,2,'run_admitted','{"at":1798210253.5513449}',X'334B15882EAD3C68D5F0EC61C1695C91',X'CA3579073FA8975E32AC926044496716','{}');
INSERT INTO "events" VALUES(4,3,'model_requested','{"at":1798210253.5514073,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'48B29EC5A0862C52C241DF6CF4C8C59B',X'043E53392BAE2EDB3E98C4F1CFEE24F5','{}');
INSERT INTO "events" VALUES(4,4,'model_replied','{"at":1798210253.5543358,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'0FE47FE860E4F83733092531F0D357E9',X'06D9CE9F0B1BFE954D77545006207181','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,5,'tool_authorized','{"at":1798210253.5546575,"call":1,"tool":"read_ticket","access":"read","required":false}',X'F4559B73DB40931B91DDCEAC80060A25',X'7D07B19ACF4F80D3CDCBF9EEBEA5334C','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(4,6,'tool_started','{"at":1798210253.5547166,"call":1,"tool":"read_ticket","attempt":1}',X'AFB0AE0FF740B4A1414159CAE3697DCE',X'EF953F1C98E0B50CCC3ECB61EB14CFAF','{}');
INSERT INTO "events" VALUES(4,7,'tool_completed','{"at":1798210253.5583928,"call":1,"tool":"read_ticket","truncated":false}',X'30A6161E055FDFEA3F86C55795D82CE8',X'31B74CCE52B46F176472E1D10266C16F','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(4,8,'model_requested','{"at":1798210253.5585823,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'8613C47C8A38ACF56CC2EAC2CD653459',X'EFD74D62144888993E766A0D3C9DB85A','{}');
INSERT INTO "events" VALUES(4,9,'model_replied','{"at":1798210253.5589502,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2602162D9F3337DE8777C2124990E586',X'4F5ED88B324469905907E1041101FC76','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,10,'tool_authorized','{"at":1798210253.5592704,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'21925B784F3201F1735818040C5BE47E',X'58FF37231A8D5513DD2709A23488C7D8','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(4,11,'approval_requested','{"at":1798210253.5595627,"call":2,"approval_id":"ap-3652223ff5","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"4988d26158d6481513b494b887925252","expires_at":4951810253.55945}',X'E09DFCE0A2AD02AD8ABA252954444375',X'A9B205E574FBAEA48907FBC082543FAE','{"preview":{"id":"ap-3652223ff5","run_id":"paused","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"4988d26158d6481513b494b887925252","expires_at":4951810253.55945,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(4,12,'run_paused','{"at":1798210253.559622,"status":"awaiting_approval","until":4951810253.55945}',X'43495779A11668ECD2A70628D26C5251',X'727B3977C4D611B99298981855934579','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-d8e6e1bec2','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"f948b024","epoch":"3585a716673147fc","value":"9c724c79621361de37e6102d5e01f756"},"call":2,"approval_id":"ap-d8e6e1bec2","fingerprint":"efec78f162f3768ca6af1b729c536ea3","verdict":"approved","actor":"ada","role":"approver","decided_at":1798210253.5396369,"expires_at":4951810253.531254}','{"reason":"checked"}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','3585a716673147fc');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','f948b024');
CREATE TABLE people (
    tenant      TEXT NOT NULL,
    name        TEXT NOT NULL,
    group_names TEXT NOT NULL,  
    role_names  TEXT NOT NULL,  
    subject     TEXT,           
    removed_at  REAL,
    PRIMARY KEY (tenant, name)
);
CREATE TABLE pins (
    tenant     TEXT NOT NULL,
    server     TEXT NOT NULL,
    tool       TEXT NOT NULL,
    alias      TEXT NOT NULL,  
    definition TEXT,           
    asked      INTEGER NOT NULL DEFAULT 0,  
    PRIMARY KEY (tenant, server, tool)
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
    root         INTEGER,            
    owner        TEXT NOT NULL,
    agent        TEXT NOT NULL,
    model        TEXT NOT NULL,
    prompt_revision TEXT NOT NULL,
    conversation TEXT,
    key_id       TEXT NOT NULL,
    status       TEXT NOT NULL,
    started_at   REAL NOT NULL,
    updated_at   REAL NOT NULL,      
    length       INTEGER NOT NULL DEFAULT 0,
    cancelled    INTEGER NOT NULL DEFAULT 0,
    kept         TEXT NOT NULL DEFAULT 'whole',  
    
    lane         TEXT,
    due_at       REAL,
    
    holder       TEXT,
    lease_until  REAL,
    fence        INTEGER NOT NULL DEFAULT 1,
    UNIQUE (tenant, id)
);
INSERT INTO "runs" VALUES(1,'default','erased',NULL,'ada','desk','scripted','12ae32cb',NULL,'f948b024','completed',1.79821025339074134826e+09,1.79821025347452092169e+09,20,0,'erased',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(2,'default','ended',NULL,'ada','desk','scripted','12ae32cb','ended','f948b024','completed',1.79821025347622871401e+09,1.79821025352242159838e+09,20,0,'whole',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(3,'default','approved',NULL,'ada','desk','scripted','12ae32cb','approved','f948b024','awaiting_approval',1.79821025352357292178e+09,1.79821025353142404561e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(4,'default','paused',NULL,'ada','desk','scripted','12ae32cb','paused','f948b024','awaiting_approval',1.79821025355005574227e+09,1.79821025355962204935e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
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
    day             INTEGER NOT NULL,  
    agent           TEXT NOT NULL,
    model           TEXT NOT NULL,
    prompt_revision TEXT NOT NULL,
    measure         TEXT NOT NULL,     
    amount          REAL NOT NULL,
    PRIMARY KEY (tenant, day, agent, model, prompt_revision, measure)
);
INSERT INTO "tallies" VALUES('default',20812,'desk','scripted','12ae32cb','attempts',4.0);
INSERT INTO "tallies" VALUES('default',20812,'desk','scripted','12ae32cb','bytes',10519.0);
INSERT INTO "tallies" VALUES('default',20812,'desk','scripted','12ae32cb','status:completed',2.0);
CREATE TABLE workers (
    id          TEXT PRIMARY KEY,
    agents      TEXT NOT NULL,  
    lease_until REAL NOT NULL
);
CREATE INDEX credentials_by_person ON credentials (tenant, name);
CREATE INDEX runs_due ON runs (lane, due_at) WHERE due_at IS NOT NULL;
CREATE INDEX runs_by_tenant ON runs (tenant, no) WHERE root IS NULL;
CREATE INDEX runs_by_owner ON runs (tenant, owner, no) WHERE root IS NULL;
CREATE INDEX runs_by_agent ON runs (tenant, agent, no) WHERE root IS NULL;
CREATE INDEX runs_by_status ON runs (tenant, status, no) WHERE root IS NULL;
CREATE INDEX runs_by_conversation ON runs (tenant, owner, conversation, no) WHERE conversation IS NOT NULL;
CREATE INDEX approvals_open ON approvals (run) WHERE state IN ('pending', 'decided');
CREATE INDEX effects_under_way ON effects (run) WHERE state = 'reserved';
COMMIT;
