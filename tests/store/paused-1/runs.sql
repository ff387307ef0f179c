BEGIN TRANSACTION;
CREATE TABLE action_heads (
    tenant TEXT PRIMARY KEY,
    length INTEGER NOT NULL,
    seal   TEXT NOT NULL
);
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
CREATE TABLE approvals (
    id         TEXT PRIMARY KEY,
    run        INTEGER NOT NULL,
    expires_at REAL NOT NULL,
    state      TEXT NOT NULL CHECK (state IN ('pending', 'decided', 'used', 'void'))
) WITHOUT ROWID;
INSERT INTO "approvals" VALUES('ap-786c551df3',2,4.95230193595008754726e+09,'pending');
INSERT INTO "approvals" VALUES('ap-d960784274',3,2.79870193614990854253e+09,'decided');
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
CREATE TABLE errands (
    kind     TEXT NOT NULL,
    tenant   TEXT NOT NULL,
    subject  TEXT NOT NULL,  
    awaited  TEXT,           
    due_at   REAL,           
    attempts INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (kind, tenant, subject)
);
INSERT INTO "errands" VALUES('deliver','default','gate-fe9b6a1bf7b08488d6bb4fe7e0226f78-1',NULL,0.0,0);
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
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798701935.9274547,"agent":"refunds","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","continue_after_denial":false,"reflect":false}',X'CF26AB5C766DCC49C3F8F75204234FAA',X'44BB51D40ACFFB11078F66E4935A8188','{"input":"Refund this.","earlier":[],"history":[{"user":"Hi.","reply":null,"result":null,"images":[]},{"user":null,"reply":{"text":"Hello.","calls":[],"usage":null,"output":null,"opaque":null},"result":null,"images":[]}],"images":[{"sha256":"f701c76ac7fb684490c5c2fc887c4414ee56d4a071f9ab2418ab5b3fa7c4f3ef","image_bytes":"iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC"}]}');
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798701935.9326777}',X'623C28770A3971C6AB62899AD4D71696',X'2D8A2DE63EB7CEFBAC4B69331ECD558F','{}');
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798701935.9329746,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":1738,"output_tokens":0},"cost":0.0}',X'0BC13BAC721DA2BF2349D009DA41D79F',X'3C71D7C45964C302B83C41EE0CEC4B7C','{"system_prompt":""}');
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798701935.9338531,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'22BCD51FA47F3DD1F83C81D84660E24F',X'81CA001D9CCA52D7BA2E59DEC53B9CB5','{"reply":{"text":"","calls":[{"tool":"ask_user","arguments":{"question":"Which?","choices":["A-1","B-2"]},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798701935.934766,"call":1,"tool":"ask_user","access":"question","required":false,"definition":"a0c7854d118a81b3fed094a495f7455d"}',X'1F6F356676B8898E448B91E14A891E73',X'2973949E1B3E0C830EF8B6349762DB6F','{"arguments":{"question":"Which?","choices":["A-1","B-2"]}}');
INSERT INTO "events" VALUES(1,6,'question_asked','{"at":1798701935.935113,"call":1,"question_id":"q-45a4ad832e"}',X'6A3E491C64C4B13CD06CA800AD253D53',X'6A08FCF543E60A645498DD6F93DB6239','{"text":"Which?","choices":["A-1","B-2"]}');
INSERT INTO "events" VALUES(1,7,'run_paused','{"at":1798701935.9351711,"status":"awaiting_answer"}',X'07B87268D1E4AC8C6C6F9AA14028A5E8',X'9F996945E10510426BB22711982950EF','{"reason":"waiting for the user to answer a question"}');
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798701935.937311,"agent":"refunds","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","continue_after_denial":false,"reflect":false}',X'2C74B4A89EDD198B3F3BB939D997A768',X'B39C51824EFAE9A083B8586DF9505439','{"input":"Refund this.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798701935.9381864}',X'C9A91227D5F69636DF3FA321DE22F6C1',X'6A20CAC252BBD42E608682C5609DBBA6','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798701935.9382675,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":135,"output_tokens":0},"cost":0.0}',X'2A363F40077A5A9CC7E35F588104943F',X'C61F46DAA79376A1C8C6950C2E480253','{"system_prompt":""}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798701935.9386725,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'AF4E4F83F4A2EE1CB9CB64F8DCD7F93F',X'054E105101D93F2DEE46B57656AEE6A9','{"reply":{"text":"","calls":[{"tool":"ask_user","arguments":{"question":"Which?","choices":["A-1","B-2"]},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798701935.9390838,"call":1,"tool":"ask_user","access":"question","required":false,"definition":"a0c7854d118a81b3fed094a495f7455d"}',X'7410DB6BCA417A7918185B37ACD2393B',X'1D89DF29516E0D38BBA8348ED8090DA3','{"arguments":{"question":"Which?","choices":["A-1","B-2"]}}');
INSERT INTO "events" VALUES(2,6,'question_asked','{"at":1798701935.9393144,"call":1,"question_id":"q-71b20fd1e5"}',X'69046CAD6B3BB652EEF189FF781CFF7E',X'F72922BE44A5F2B251B6D70369EC1E2E','{"text":"Which?","choices":["A-1","B-2"]}');
INSERT INTO "events" VALUES(2,7,'run_paused','{"at":1798701935.9393635,"status":"awaiting_answer"}',X'AA44960B6E54A534C2E203D7C9EC2EC4',X'40CE8F9F169DF3C2E52472295A0841DE','{"reason":"waiting for the user to answer a question"}');
INSERT INTO "events" VALUES(2,8,'run_resumed','{"at":1798701935.9452176}',X'0433E22EC2EEECE954E5239D452E4855',X'D9B05E6737349E3F4F439892A0F7D163','{}');
INSERT INTO "events" VALUES(2,9,'question_answered','{"at":1798701935.9473717,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"015d2a60","epoch":"4135b52be77dcd76","value":"bfa7b96e6b0ed90c7e8486bf42f1f456"},"call":1,"question_id":"q-71b20fd1e5"}',X'E53CA8F499FBF20F8C9F518EA7C18551',X'596ABC6ABF7BB0CCDC9D0D81E3F4B985','{"text":"B-2"}');
INSERT INTO "events" VALUES(2,10,'tool_completed','{"at":1798701935.948816,"call":1,"tool":"ask_user","truncated":false}',X'778A73FE9A20CFA4A3FAB3A515E8A57A',X'E71FCD374D327325B02A0AB1AF726A37','{"value":"B-2"}');
INSERT INTO "events" VALUES(2,11,'model_requested','{"at":1798701935.9489694,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":152,"output_tokens":0},"cost":0.0}',X'226B07586992B5E8E0BE4A4EA9B42782',X'EB709027C85381378DBA70B1C2870842','{}');
INSERT INTO "events" VALUES(2,12,'model_replied','{"at":1798701935.9494538,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'2B2088EAE7B9E5D3BB6FD2BB9C1C9BA5',X'381827BD53A259B434CC56D5CAB8AA20','{"reply":{"text":"","calls":[{"tool":"refund","arguments":{"order":"B-2"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,13,'tool_authorized','{"at":1798701935.9499085,"call":2,"tool":"refund","access":"write","required":false,"definition":"85dc79e86f3864b0aaa4b10f9888a6a9"}',X'6A3E1433F1104F3D07AE10B943023224',X'BD927B095482CA7F6CFFCD3DDA75DB94','{"arguments":{"order":"B-2"}}');
INSERT INTO "events" VALUES(2,14,'approval_requested','{"at":1798701935.9504187,"call":2,"approval_id":"ap-786c551df3","tool":"refund","definition":"85dc79e86f3864b0aaa4b10f9888a6a9","fingerprint":"e4ac3d6f813724095a4482de2063391a","expires_at":4952301935.950088}',X'AD7DD4E0FAEB975F0D0B424C6DA79142',X'B4A7FA15572D90D0821CE6003591D6A6','{"preview":{"id":"ap-786c551df3","run_id":"half-signed","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"refund","arguments":{"order":"B-2"},"effect":{"summary":"Refund an order.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides","approvers":2},"fingerprint":"e4ac3d6f813724095a4482de2063391a","expires_at":4952301935.950088,"origins":{"order":"the user''s request"},"evidence":["ask_user(question=''Which?'', choices=[''A-1'', ''B-2''])"],"compensation":null,"changes":[],"rules":[],"signed_by":[]}}');
INSERT INTO "events" VALUES(2,15,'run_paused','{"at":1798701935.9504786,"status":"awaiting_approval","until":4952301935.950088}',X'A2E9605F79D45668FFC5E1E7839759B6',X'6DCCFD7F3B99EA5642DA9CD54F89187C','{"reason":"waiting for a person to decide on refund(order=''B-2'')"}');
INSERT INTO "events" VALUES(2,16,'run_resumed','{"at":1798701935.956421}',X'22AAF01D6B7F911198C7CEBD97E86BE5',X'94F370D5BDD2F93D840399A7B45EDE19','{}');
INSERT INTO "events" VALUES(2,17,'approval_signed','{"at":1798701935.95656,"by":{"name":"bo","tenant":"default","groups":[],"roles":["approver"],"issuer":"application"},"signature":{"key_id":"015d2a60","epoch":"4135b52be77dcd76","value":"ac101f438a099866e9e17c08e3cff9f1"},"call":2,"approval_id":"ap-786c551df3","fingerprint":"e4ac3d6f813724095a4482de2063391a","verdict":"approved","actor":"ada","role":"approver","decided_at":1798701935.9534411,"expires_at":4952301935.950088}',X'7DB3CCEE88BA542D22DC68BEBBB36D5C',X'5700CD6E806B3380A6C10508F996DB00','{"reason":""}');
INSERT INTO "events" VALUES(2,18,'run_paused','{"at":1798701935.957747,"status":"awaiting_approval","until":4952301935.950088}',X'1CB828DCB4873062117B8FA204FADFC9',X'6E0ECC49959F32E146C54407573D9B9F','{"reason":"waiting for a person to decide on refund(order=''B-2'')"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798701936.1382816,"agent":"gate:shop","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":1200.0},"model":"","prompt_revision":"12ae32cb","conversation":"gate-fe9b6a1bf7b08488d6bb4fe7e0226f78","continue_after_denial":false,"reflect":false,"repeat_writes":true}',X'B5A1A84FC42FC4CC5D2C3FA84BDA1C34',X'A4FDD7E71E8D66AB06191F6D9F4BEC78','{"input":"order(item=''tea'')","earlier":[],"proposal":{"tool":"order","arguments":{"item":"tea"},"id":""}}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798701936.139286}',X'52EF5CF62E9D1F16F3370B373530F405',X'B3A4C0C39140239008693012D249F29C','{}');
INSERT INTO "events" VALUES(3,3,'tool_authorized','{"at":1798701936.1400642,"call":1,"tool":"order","access":"write","required":false,"definition":"ee59ed525d90d50f2e65cc517e561910"}',X'3B78F7DB1AC1B8D3D6D8C5D51DC6A18F',X'626AB30A65A788D61F8DDA11CA5C19A5','{"arguments":{"item":"tea","count":1}}');
INSERT INTO "events" VALUES(3,4,'approval_requested','{"at":1798701936.149968,"call":1,"approval_id":"ap-d960784274","tool":"order","definition":"ee59ed525d90d50f2e65cc517e561910","fingerprint":"1754468103f7c0765aea3766e850fe89","expires_at":2798701936.1499085}',X'4EE5F826D2F1493A4020750CE9239208',X'3878C7ADB92243999DC5E65ABF3C5D46','{"preview":{"id":"ap-d960784274","run_id":"gate-fe9b6a1bf7b08488d6bb4fe7e0226f78-1","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"order","arguments":{"item":"tea","count":1},"effect":{"summary":"Call order.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":"the MCP server shop","discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":1000000000.0,"reason":"the gate''s policy does not let this call through by itself","approvers":1},"fingerprint":"1754468103f7c0765aea3766e850fe89","expires_at":2798701936.1499085,"origins":{"item":"outside Sayso","count":"the tool''s default"},"evidence":["proposed outside Sayso, perhaps by a model; what was read first is not known"],"compensation":null,"changes":[],"rules":["needs_approval"],"signed_by":[]}}');
INSERT INTO "events" VALUES(3,5,'run_paused','{"at":1798701936.150115,"status":"awaiting_approval","until":2798701936.1499085}',X'69B29677353C734A1E50BAC02753F009',X'2001996D2B89BE9C25ED0D9AF753AA4F','{"reason":"waiting for a person to decide on order(item=''tea'', count=1)"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-d960784274','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"015d2a60","epoch":"4135b52be77dcd76","value":"2103606bf384d1a1a7170c32eade187f"},"call":1,"approval_id":"ap-d960784274","fingerprint":"1754468103f7c0765aea3766e850fe89","verdict":"approved","actor":"ada","role":"approver","decided_at":1798701936.1668682,"expires_at":2798701936.1499085}','{"reason":""}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','4135b52be77dcd76');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','015d2a60');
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
INSERT INTO "pins" VALUES('default','shop','look_up','shoplookup','{"input_schema":{"properties":{"count":{"default":1},"item":{"type":"string"}},"type":"object"},"name":"look_up"}',0);
INSERT INTO "pins" VALUES('default','shop','order','shoporder','{"input_schema":{"properties":{"count":{"default":1},"item":{"type":"string"}},"type":"object"},"name":"order"}',0);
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
INSERT INTO "runs" VALUES(1,'default','asking',NULL,'ada','refunds','scripted','12ae32cb',NULL,'015d2a60','awaiting_answer',1.79870193592745471005e+09,1.79870193593517112727e+09,7,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(2,'default','half-signed',NULL,'ada','refunds','scripted','12ae32cb',NULL,'015d2a60','awaiting_approval',1.79870193593731093409e+09,1.79870193595774698252e+09,18,0,'whole',NULL,NULL,NULL,NULL,3);
INSERT INTO "runs" VALUES(3,'default','gate-fe9b6a1bf7b08488d6bb4fe7e0226f78-1',NULL,'ada','gate:shop','','12ae32cb','gate-fe9b6a1bf7b08488d6bb4fe7e0226f78','015d2a60','awaiting_approval',1.7987019361382815838e+09,1.79870193615011501313e+09,5,0,'whole',NULL,NULL,NULL,NULL,1);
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
