BEGIN TRANSACTION;
CREATE TABLE action_heads (
    tenant TEXT PRIMARY KEY,
    length INTEGER NOT NULL,
    seal   TEXT NOT NULL
);
INSERT INTO "action_heads" VALUES('default',4,'5e458b66db93f94e8d8cbb3652c6f579');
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
INSERT INTO "actions" VALUES('default',1,'b98228da','{"actor":"ada","at":1798212190.745878,"details":{"runs":["erased"]},"issuer":"application","kind":"forget","subject":"ada"}','32a09e081dd99c18f4145fc3608f17e3','72c87dc97a1b85eaca8e311d45067661','');
INSERT INTO "actions" VALUES('default',2,'b98228da','{"actor":"ada","at":1798212190.793317,"details":{"on":false,"switch":"tool"},"issuer":"application","kind":"switch","subject":"refund"}','bb63a6d52a286cece4498cece0783404','b82dbc2a03b13b06c310676283608494','it pays twice');
INSERT INTO "actions" VALUES('default',3,'b98228da','{"actor":"ada","at":1798212190.8064861,"details":{"groups":["support"],"roles":["asker"]},"issuer":"application","kind":"admit","subject":"bo"}','d02bc58763c826bf6926bec315dbd9ac','cce186baa239796359a107956804b090','');
INSERT INTO "actions" VALUES('default',4,'b98228da','{"actor":"ada","at":1798212190.8068836,"details":{"user":"bo"},"issuer":"application","kind":"issue","subject":"tok-71f08657087d"}','0f817ef11d27083fa80eec703f3d857b','4c1f9abe17cd9dbc6d90b65da4eefc8b','');
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-386aea69a1',2,4.95181219063093948362e+09,'used');
INSERT INTO "approvals" VALUES('ap-6aa213b59c',1,4951812190.56808,'used');
INSERT INTO "approvals" VALUES('ap-77ff577eba',4,4.95181219072325325006e+09,'pending');
INSERT INTO "approvals" VALUES('ap-f48ece0cfd',3,4.95181219069126510616e+09,'decided');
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
INSERT INTO "credentials" VALUES('tok-71f08657087d','42310756a79408d591d5eb8b00d347b8b74e7d80cd2b9c735caf21372ecd84dc','token','default','bo','sayso:tok-71f08657087d','',1.79821219080674743646e+09,4.95181219080674743645e+09,NULL);
CREATE TABLE effects (
    key   TEXT PRIMARY KEY,
    run   INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('reserved', 'applied', 'closed'))
) WITHOUT ROWID;
INSERT INTO "effects" VALUES('6fa3d32c51265b481a72740481ac3ded',1,'applied');
INSERT INTO "effects" VALUES('708a2e90c68a4ed2e249a37afc95892e',2,'applied');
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
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798212190.5549016,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"erased","continue_after_denial":false,"reflect":false}',X'CDE1C16720AF2CF1F60566C90DFA7EB0',X'0FC0A07997D2748D1F8A8B955AD25007',NULL);
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798212190.5581625}',X'04ABF3860BB2EA9F708B48F6C30BB086',X'29656ED1B85D2F43373F3A412BCEAEB7',NULL);
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798212190.5583827,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'97DAB096608ED8F03640EEBF8ABD4243',X'876FF688611D08FCCD88623BF3CF6A03',NULL);
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798212190.5589402,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'C9EE494A3BA764FEBA50638B17A3CF5D',X'647C175BC6478DA17CDEEED4D009BF78',NULL);
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798212190.5595536,"call":1,"tool":"read_ticket","access":"read","required":false}',X'C27D5483ECC006B69230F3B0DC4E1A48',X'32CE33DAFF0CEFFBFDBD76DA745D657D',NULL);
INSERT INTO "events" VALUES(1,6,'tool_started','{"at":1798212190.559632,"call":1,"tool":"read_ticket","attempt":1}',X'8C819151ED79755232A2600F27C63CA3',X'02C1BF2CE0C95EBCEFD557D0939BFEE8',NULL);
INSERT INTO "events" VALUES(1,7,'tool_completed','{"at":1798212190.5665486,"call":1,"tool":"read_ticket","truncated":false}',X'2EC3BBF09908D8FD9FEBC8AE50BD0FA6',X'1F3DC3ABAA01AA6D82F343D4C7569D09',NULL);
INSERT INTO "events" VALUES(1,8,'model_requested','{"at":1798212190.5668268,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'2EDB43724D94EDF45A09783EF3C145D8',X'2BF0E54268BABA69970B6564B1A05F5A',NULL);
INSERT INTO "events" VALUES(1,9,'model_replied','{"at":1798212190.567352,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'DF3D50E9546BD5AFC650AC19A5A93938',X'5C2ABE5F31934705F043B5134A61D1D8',NULL);
INSERT INTO "events" VALUES(1,10,'tool_authorized','{"at":1798212190.5678947,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'FD8CCC8ADDB9FA3242C03F8791278BEC',X'AF9AED9CBB39EDF81E42E8C991223E27',NULL);
INSERT INTO "events" VALUES(1,11,'approval_requested','{"at":1798212190.5685842,"call":2,"approval_id":"ap-6aa213b59c","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"173d5ffc93da13b6061f449454d4f065","expires_at":4951812190.56808}',X'ED909D9EA8A18F6A2A75144404972702',X'E2A848B37E45BBDD09B1A7549B7A4AEA',NULL);
INSERT INTO "events" VALUES(1,12,'run_paused','{"at":1798212190.5686615,"status":"awaiting_approval","until":4951812190.56808}',X'BD0EB69EF7CAC8273AED8453C8DD02BD',X'2B4E4A333B2B3F04CE8E2E65EBFC5DA3',NULL);
INSERT INTO "events" VALUES(1,13,'run_resumed','{"at":1798212190.5938206}',X'3F03CA01B6DEC22757B0CD9388A1DA1D',X'809E0D20C504590CA78541901AEE41D5',NULL);
INSERT INTO "events" VALUES(1,14,'approval_decided','{"at":1798212190.5942802,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"b98228da","epoch":"feffe470459afaff","value":"9524bb2a90b3373f5ca404579c37328e"},"call":2,"approval_id":"ap-6aa213b59c","fingerprint":"173d5ffc93da13b6061f449454d4f065","verdict":"approved","actor":"ada","role":"approver","decided_at":1798212190.5771441,"expires_at":4951812190.56808}',X'BE6984EFF64845ADD4F2B2774708236A',X'75FA744FB714111F2A726ECCAABF27B4',NULL);
INSERT INTO "events" VALUES(1,15,'tool_started','{"at":1798212190.5985372,"call":2,"tool":"label","attempt":1,"key":"6fa3d32c51265b481a72740481ac3ded","approval_id":"ap-6aa213b59c","deduplicated":false,"closable":false}',X'15B5C39FCE4F70BC23AD1CF226510F7E',X'CECB91B2AABABFFE5227DD55A15AAEAD',NULL);
INSERT INTO "events" VALUES(1,16,'tool_completed','{"at":1798212190.6141107,"call":2,"tool":"label","key":"6fa3d32c51265b481a72740481ac3ded","truncated":false}',X'522170D0A88C3231DDC9E165AFBBF9E9',X'8080663B62BAE75E3D38242B0DFD1785',NULL);
INSERT INTO "events" VALUES(1,17,'model_requested','{"at":1798212190.617882,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'1F5E4932EB627D53BE9027A84FAA7638',X'20F022574C6E34CFC7C076ECCF0F8342',NULL);
INSERT INTO "events" VALUES(1,18,'model_replied','{"at":1798212190.6183376,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'83C7A7F7497B100650622E0B10912247',X'60002A321AE30C5EE9BDED3900D80C15',NULL);
INSERT INTO "events" VALUES(1,19,'answer_accepted','{"at":1798212190.6184392,"status":"completed"}',X'7CF090D4732456B71798BAF163AEC066',X'1E0952849E784578C2CE63896DA3564D',NULL);
INSERT INTO "events" VALUES(1,20,'run_completed','{"at":1798212190.6185248,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.038440704345703125}}',X'38AA2FD0CBBDA23B4DC7710508F18C5F',X'26191ED11C7FF5736FC8835B2A6356EC',NULL);
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798212190.6202657,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"ended","continue_after_denial":false,"reflect":false}',X'DE8CF17B2F89C5E670A639BC66BC8641',X'3C39217D1B26AA50FADDA30A33B42313','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798212190.6208782}',X'17771D149D334AE5A3AFC4C4A5333E48',X'6FC635C9963CAEB9880EC06F065E39BC','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798212190.620938,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'4F3966ED01CB28CAE062266FF7328FE8',X'5AD2F51A005DD90C89730A16EDD06032','{}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798212190.6213028,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'3C8A8A52D6C2C1F8ECCB0989ACC3D280',X'C0C5D8D0302DA247DDF872018010600C','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798212190.6257422,"call":1,"tool":"read_ticket","access":"read","required":false}',X'7AC402C05E247EAA866471192E9251B8',X'AEB8E45BE38B6F24EEA89F04A2CFC346','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(2,6,'tool_started','{"at":1798212190.6258242,"call":1,"tool":"read_ticket","attempt":1}',X'AD26EB73821708FF92A8E6F3960E364E',X'C55D90AF680F2D646C596BAD881CEE08','{}');
INSERT INTO "events" VALUES(2,7,'tool_completed','{"at":1798212190.6298234,"call":1,"tool":"read_ticket","truncated":false}',X'334572458E97B379D5DA3E75F7C10A29',X'516492289463915F5487554CCCA96664','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(2,8,'model_requested','{"at":1798212190.6300411,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'0189D47A41B391A716A3662D627E6183',X'43FE2D8DE432987B810AD675F4819D00','{}');
INSERT INTO "events" VALUES(2,9,'model_replied','{"at":1798212190.6304588,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'BC6E3D69DE021770470A7382F40E4419',X'F225DEF0694C69BA39C92F388EBCCF88','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,10,'tool_authorized','{"at":1798212190.6307669,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'143880AD136E4E4C56AC93EBB67C0960',X'850403D5917A48604662BABA9B1499EC','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(2,11,'approval_requested','{"at":1798212190.6310346,"call":2,"approval_id":"ap-386aea69a1","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"936ca2b499e5b9e0ece78ee172530ed0","expires_at":4951812190.6309395}',X'8A7A1BFA7153A4B55C0E9EEA77BB088E',X'C59FE113B5EE83131260DBE73DD1D7F0','{"preview":{"id":"ap-386aea69a1","run_id":"ended","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"936ca2b499e5b9e0ece78ee172530ed0","expires_at":4951812190.6309395,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(2,12,'run_paused','{"at":1798212190.6311128,"status":"awaiting_approval","until":4951812190.6309395}',X'9E2720AD770A0E4D4D17DDD7C3D3E8F3',X'D6365CC7F94F0957BB9B29A343889665','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(2,13,'run_resumed','{"at":1798212190.643915}',X'540ED932E004F14B7D90D9EAF3C83303',X'02AE2451708A5E085BD40135121D5059','{}');
INSERT INTO "events" VALUES(2,14,'approval_decided','{"at":1798212190.6441307,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"b98228da","epoch":"feffe470459afaff","value":"2a086239ceabf4ae770294429751015c"},"call":2,"approval_id":"ap-386aea69a1","fingerprint":"936ca2b499e5b9e0ece78ee172530ed0","verdict":"approved","actor":"ada","role":"approver","decided_at":1798212190.6354606,"expires_at":4951812190.6309395}',X'95A506533EF588EB33125562ED2FA0DF',X'51E52EB42968573447938EA5E11D5FC7','{"reason":"checked"}');
INSERT INTO "events" VALUES(2,15,'tool_started','{"at":1798212190.6546106,"call":2,"tool":"label","attempt":1,"key":"708a2e90c68a4ed2e249a37afc95892e","approval_id":"ap-386aea69a1","deduplicated":false,"closable":false}',X'CBFCA968B45EAAFBBB0135BB5FA41908',X'20C92D1A282A1B8F7F5AF0BFD4044D66','{}');
INSERT INTO "events" VALUES(2,16,'tool_completed','{"at":1798212190.666157,"call":2,"tool":"label","key":"708a2e90c68a4ed2e249a37afc95892e","truncated":false}',X'B26337C2662918DEE0DAF4DAEEB77F48',X'8421543178A32C102B7E11E0F40CECE1','{"value":"labelled"}');
INSERT INTO "events" VALUES(2,17,'model_requested','{"at":1798212190.6703749,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":142,"output_tokens":0},"cost":0.0}',X'7DC241E34ACF6231BCC9722BDD623E21',X'95B44601786E5760FAFB97DE24D3C807','{}');
INSERT INTO "events" VALUES(2,18,'model_replied','{"at":1798212190.6708555,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'6EBFE6AAD02695A0D35C4E6357251DCD',X'D5126ACC4BA8B9CA4F1221D0A4CAD603','{"reply":{"text":"Done.","calls":[],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,19,'answer_accepted','{"at":1798212190.6709507,"status":"completed"}',X'75618AE66F091E9D20B8A6EF5FC86992',X'EDD1670AFC472D87CE98869F4A1E3FB0','{"text":"Done.","unanswered":[],"reason":""}');
INSERT INTO "events" VALUES(2,20,'run_completed','{"at":1798212190.6710262,"status":"completed","spent":{"steps":3,"tool_calls":2,"tool_attempts":2,"tokens":0,"cost":0.0,"seconds":0.03793525695800781}}',X'1BEE1D15EE1B9F63BF91BA0149CCAF2E',X'23217823FA52C1D2E59B1C31726A7AA8','{"reason":"answered"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798212190.6722684,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"approved","continue_after_denial":false,"reflect":false}',X'E619BCA003F071D0619B2D27EBCF2E9D',X'0E77A93807CCD6481A1D972FFAD18F61','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798212190.6728308}',X'1EA2B0FCACA2A24E92FAFF7E45224342',X'55FB5233A0F1BF0E87DF1EF50840358F','{}');
INSERT INTO "events" VALUES(3,3,'model_requested','{"at":1798212190.672888,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'E3DF753B04C8DEC790027A956880620B',X'DCC6168DA1385BC03E04180244B43531','{}');
INSERT INTO "events" VALUES(3,4,'model_replied','{"at":1798212190.673288,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'4BD395D844F88EB4F522D8DA347CBC12',X'95CFFD128C763A01C4F0E1DED5916894','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,5,'tool_authorized','{"at":1798212190.6817436,"call":1,"tool":"read_ticket","access":"read","required":false}',X'D53B8AD93D8C045769D62DF716B9DCB7',X'5B6E6351EB2A859D7994C896BCEF99BF','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(3,6,'tool_started','{"at":1798212190.68184,"call":1,"tool":"read_ticket","attempt":1}',X'3A80D35979F0F616FC05D5129C1AB648',X'E62C8BF8949BA63B6710CD6EDB0B527D','{}');
INSERT INTO "events" VALUES(3,7,'tool_completed','{"at":1798212190.6899686,"call":1,"tool":"read_ticket","truncated":false}',X'C6EE8CAAF804402DDAC64D93298F3021',X'A4449C4C3316CF91CA93411EA1D4B82E','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(3,8,'model_requested','{"at":1798212190.690232,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'2BAE7B49857750D63B94E62403302489',X'E61FA8BFA531C31105D1791F80B41616','{}');
INSERT INTO "events" VALUES(3,9,'model_replied','{"at":1798212190.6907141,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'31F7036DF07961FFB8DBCDAB2972A7D4',X'495B25683233019B0E10217E17940741','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(3,10,'tool_authorized','{"at":1798212190.6910827,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'DC0EA41A36A930B35C94B0717AC62C0A',X'9CA740630C8279C7CB08DF7FCE4B8866','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(3,11,'approval_requested','{"at":1798212190.6913679,"call":2,"approval_id":"ap-f48ece0cfd","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"7f93e6e110073724a51b9d83aac508b9","expires_at":4951812190.691265}',X'DF6787D2234E81CBBE5C0325F26D2728',X'CB7957845D59B7D70BBDFEDAD4B0F209','{"preview":{"id":"ap-f48ece0cfd","run_id":"approved","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"7f93e6e110073724a51b9d83aac508b9","expires_at":4951812190.691265,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(3,12,'run_paused','{"at":1798212190.691432,"status":"awaiting_approval","until":4951812190.691265}',X'CD0DC84F824A296B93FDF697CB703E85',X'39A1A61B2FBC6E007BF64A78BF77AAA2','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(4,1,'run_started','{"at":1798212190.7182157,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","conversation":"paused","continue_after_denial":false,"reflect":false}',X'C3A2189CF55B85A7E68BED4159BCB1A3',X'86FA5DDF3F88A2EDE6824136C2C0B0D2','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(4,2,'run_admitted','{"at":1798212190.7189136}',X'97723365627ABED2D4165EFD072974C7',X'35A012F8B420FC58B4A507C679B4E49B','{}');
INSERT INTO "events" VALUES(4,3,'model_requested','{"at":1798212190.7189705,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":104,"output_tokens":0},"cost":0.0}',X'2BEB5560EEC5513BB22C68B2CB55F70A',X'08BD36BD2081A4F8D135DAC9F6EDD31F','{}');
INSERT INTO "events" VALUES(4,4,'model_replied','{"at":1798212190.719352,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'737B28E09ADD287BB93519EFC894789E',X'16A33A51AA1CDB7E9247F57854F7D680','{"reply":{"text":"","calls":[{"tool":"read_ticket","arguments":{"ticket":"T-1"},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,5,'tool_authorized','{"at":1798212190.719673,"call":1,"tool":"read_ticket","access":"read","required":false}',X'39D099A188FCBED636F2634F1537A593',X'AAE980AF67526BFDDA5EBB917A33A320','{"arguments":{"ticket":"T-1"}}');
INSERT INTO "events" VALUES(4,6,'tool_started','{"at":1798212190.7197309,"call":1,"tool":"read_ticket","attempt":1}',X'20AFFBAB0E4A3F40A98C6C916994606B',X'A73EADC0D2367677A1FB178DE2B1133B','{}');
INSERT INTO "events" VALUES(4,7,'tool_completed','{"at":1798212190.7221084,"call":1,"tool":"read_ticket","truncated":false}',X'850C205BFBE9FCF46C9523EAFFFA56C7',X'CAB391D877A4CE0CC1557A3CC6222CF8','{"value":{"ticket":"T-1","subject":"Charged twice, café"}}');
INSERT INTO "events" VALUES(4,8,'model_requested','{"at":1798212190.7223163,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":127,"output_tokens":0},"cost":0.0}',X'4D17C24DB419E2FD3825B1AAADD6A449',X'4564937FA0034006210E442975041050','{}');
INSERT INTO "events" VALUES(4,9,'model_replied','{"at":1798212190.7227027,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'1BE7532C48934C7EB2964B0E58CD872A',X'8288926A99FA0135FAF8DE6247F4C2E4','{"reply":{"text":"","calls":[{"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(4,10,'tool_authorized','{"at":1798212190.7230384,"call":2,"tool":"label","access":"write","required":false,"definition":"aa377c97aed5235a5a3a73fb7cf75e28"}',X'0FAF6FD9BB1155CF9639623D986455DD',X'CA589260DF31872265B792FD02A8846F','{"arguments":{"ticket":"T-1","name":"billing"}}');
INSERT INTO "events" VALUES(4,11,'approval_requested','{"at":1798212190.7233708,"call":2,"approval_id":"ap-77ff577eba","tool":"label","definition":"aa377c97aed5235a5a3a73fb7cf75e28","fingerprint":"de871099e6bb79175de252212a6b2300","expires_at":4951812190.723253}',X'5AE74FFE82B8396D400D5CA90B548FD8',X'E6D4D87C3E376A8BBC3A1A07036DBA79','{"preview":{"id":"ap-77ff577eba","run_id":"paused","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"label","arguments":{"ticket":"T-1","name":"billing"},"effect":{"summary":"Put a label on a ticket.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides"},"fingerprint":"de871099e6bb79175de252212a6b2300","expires_at":4951812190.723253,"origins":{"ticket":"the user''s request","name":"the user''s request"},"evidence":["read_ticket(ticket=''T-1'')"],"compensation":null,"changes":[]}}');
INSERT INTO "events" VALUES(4,12,'run_paused','{"at":1798212190.7234282,"status":"awaiting_approval","until":4951812190.723253}',X'7E8BDD1D000FD3D1BB3F0DEC15D0E3E8',X'5A90467110A6601E5E6BD26F8EA5BE90','{"reason":"waiting for a person to decide on label(ticket=''T-1'', name=''billing'')"}');
INSERT INTO "events" VALUES(5,1,'run_started','{"at":1798212190.7366743,"agent":"desk","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","continue_after_denial":false,"reflect":false}',X'17401472586104A1E23137F3D931D617',X'373C0662E16690261B7C7AF1A3163A7B','{"input":"Label T-1 as billing.","earlier":[]}');
INSERT INTO "events" VALUES(5,2,'run_paused','{"at":1798212190.7366743,"status":"queued","until":1798212190.7366743}',X'958EFC4C6CE32708A5B765FBDECA112C',X'0FBE4FC86D32FF596F7922F46C377A2E','{"reason":"it is waiting for a worker: `sayso serve` or `sayso worker`"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-f48ece0cfd','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"b98228da","epoch":"feffe470459afaff","value":"5723e5a3d75344d23ff18b36fd6c1ca5"},"call":2,"approval_id":"ap-f48ece0cfd","fingerprint":"7f93e6e110073724a51b9d83aac508b9","verdict":"approved","actor":"ada","role":"approver","decided_at":1798212190.7037473,"expires_at":4951812190.691265}','{"reason":"checked"}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','feffe470459afaff');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','b98228da');
CREATE TABLE people (
    tenant      TEXT NOT NULL,
    name        TEXT NOT NULL,
    group_names TEXT NOT NULL,  
    role_names  TEXT NOT NULL,  
    subject     TEXT,           
    removed_at  REAL,
    PRIMARY KEY (tenant, name)
);
INSERT INTO "people" VALUES('default','bo','["support"]','["asker"]',NULL,NULL);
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
INSERT INTO "reviews" VALUES(2,'ada',1,0.0,1.79821219077996468545e+09);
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
INSERT INTO "runs" VALUES(1,'default','erased',NULL,'ada','desk','scripted','12ae32cb',NULL,'b98228da','completed',1.79821219055490159983e+09,1.79821219061852478979e+09,20,0,'erased',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(2,'default','ended',NULL,'ada','desk','scripted','12ae32cb','ended','b98228da','completed',1.79821219062026572228e+09,1.79821219067102622984e+09,20,0,'whole',NULL,NULL,NULL,NULL,2);
INSERT INTO "runs" VALUES(3,'default','approved',NULL,'ada','desk','scripted','12ae32cb','approved','b98228da','awaiting_approval',1.7982121906722683906e+09,1.79821219069143199923e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(4,'default','paused',NULL,'ada','desk','scripted','12ae32cb','paused','b98228da','awaiting_approval',1.79821219071821570396e+09,1.79821219072342824932e+09,12,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(5,'default','queued',NULL,'ada','desk','scripted','12ae32cb',NULL,'b98228da','queued',1.79821219073667430883e+09,1.79821219073667430883e+09,2,0,'whole','people',1.79821219073667430883e+09,NULL,NULL,1);
CREATE TABLE switches (
    tenant TEXT NOT NULL,
    kind   TEXT NOT NULL,
    name   TEXT NOT NULL,
    actor  TEXT NOT NULL,
    at     REAL NOT NULL,
    PRIMARY KEY (tenant, kind, name)
) WITHOUT ROWID;
INSERT INTO "switches" VALUES('default','tool','refund','ada',1.79821219078154945379e+09);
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
INSERT INTO "tallies" VALUES('default',20812,'desk','scripted','12ae32cb','bytes',10521.0);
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
CREATE INDEX runs_by_owner_and_status ON runs (tenant, owner, status, no) WHERE root IS NULL;
CREATE INDEX runs_by_owner_and_agent ON runs (tenant, owner, agent, no) WHERE root IS NULL;
CREATE INDEX runs_by_agent_and_status ON runs (tenant, agent, status, no) WHERE root IS NULL;
CREATE INDEX runs_by_conversation ON runs (tenant, owner, conversation, no) WHERE conversation IS NOT NULL;
CREATE INDEX approvals_open ON approvals (run) WHERE state IN ('pending', 'decided');
CREATE INDEX effects_under_way ON effects (run) WHERE state = 'reserved';
COMMIT;
