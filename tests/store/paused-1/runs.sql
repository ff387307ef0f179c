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
INSERT INTO "approvals" VALUES('ap-25868cbd0d',2,4.95229942978281688706e+09,'pending');
INSERT INTO "approvals" VALUES('ap-2d89259df8',3,2.79869942996379375468e+09,'decided');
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
INSERT INTO "errands" VALUES('deliver','default','gate-7da852ee6c3692de7bbff9265f0c91c4-1',NULL,0.0,0);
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
INSERT INTO "events" VALUES(1,1,'run_started','{"at":1798699429.769846,"agent":"refunds","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","continue_after_denial":false,"reflect":false}',X'B34FCBE090F78C9D83F4DC6779F3F12F',X'5A6E2F4F49966B3AB877BB34A4F9F082','{"input":"Refund this.","earlier":[],"history":[{"user":"Hi.","reply":null,"result":null,"images":[]},{"user":null,"reply":{"text":"Hello.","calls":[],"usage":null,"output":null,"opaque":null},"result":null,"images":[]}],"images":[{"sha256":"f701c76ac7fb684490c5c2fc887c4414ee56d4a071f9ab2418ab5b3fa7c4f3ef","image_bytes":"iVBORw0KGgoAAAANSUhEUgAAAAgAAAAICAAAAADhZOFXAAAADElEQVR4nGNgoA4AAABIAAEuuDx+AAAAAElFTkSuQmCC"}]}');
INSERT INTO "events" VALUES(1,2,'run_admitted','{"at":1798699429.7714121}',X'7242047C29AD64B21995EC7500A3A129',X'087D2EDFC613FA2E651FDA686948D57D','{}');
INSERT INTO "events" VALUES(1,3,'model_requested','{"at":1798699429.7716324,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":1738,"output_tokens":0},"cost":0.0}',X'7EBBDE92BABCC9F95B74E02DBB9895C0',X'78B9F032CCAFB33AF11C058FB49FC129','{"system_prompt":""}');
INSERT INTO "events" VALUES(1,4,'model_replied','{"at":1798699429.7721114,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'4CCEF28E221E2634ECFD2D703AC3271D',X'654CB3A82A50023BE2EC763C7EA59270','{"reply":{"text":"","calls":[{"tool":"ask_user","arguments":{"question":"Which?","choices":["A-1","B-2"]},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(1,5,'tool_authorized','{"at":1798699429.7727437,"call":1,"tool":"ask_user","access":"question","required":false,"definition":"a0c7854d118a81b3fed094a495f7455d"}',X'4E45B69321A849C5786CE1B258A2C113',X'AB9504A8E5BBBCBD92F5B527120F9BB4','{"arguments":{"question":"Which?","choices":["A-1","B-2"]}}');
INSERT INTO "events" VALUES(1,6,'question_asked','{"at":1798699429.7729542,"call":1,"question_id":"q-01803455a9"}',X'1A1B1E56C60279747663280F3E5B0E0D',X'7596921FF4060F01EC7C2974575AFE55','{"text":"Which?","choices":["A-1","B-2"]}');
INSERT INTO "events" VALUES(1,7,'run_paused','{"at":1798699429.7729905,"status":"awaiting_answer"}',X'42BB6D15B998AFC7B7AF647C361BAFB7',X'064B9EBDCB725F78AEBDF91F8983703B','{"reason":"waiting for the user to answer a question"}');
INSERT INTO "events" VALUES(2,1,'run_started','{"at":1798699429.7746034,"agent":"refunds","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":900.0},"model":"scripted","prompt_revision":"12ae32cb","continue_after_denial":false,"reflect":false}',X'7AC00A4D3122BC0792E99A73E5CDE0AC',X'9F50579642B4753D18EDCA4BCE274C89','{"input":"Refund this.","earlier":[]}');
INSERT INTO "events" VALUES(2,2,'run_admitted','{"at":1798699429.7751453}',X'EEFACF877063647B37C66ECC62FB26E6',X'9BBFC3B61C1D5D2934F24E5E4D4CC929','{}');
INSERT INTO "events" VALUES(2,3,'model_requested','{"at":1798699429.7752151,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":135,"output_tokens":0},"cost":0.0}',X'E422C1ED1A70CB2E78AEDB212C8CBE92',X'F6DA61C8E199B2F3AED95D5851F43EF2','{"system_prompt":""}');
INSERT INTO "events" VALUES(2,4,'model_replied','{"at":1798699429.7755237,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'D6729FF89626A604C282AD6D775647D6',X'6714DE8B9F6CB7663339D6F5750FFCA5','{"reply":{"text":"","calls":[{"tool":"ask_user","arguments":{"question":"Which?","choices":["A-1","B-2"]},"id":"call_1"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,5,'tool_authorized','{"at":1798699429.7758625,"call":1,"tool":"ask_user","access":"question","required":false,"definition":"a0c7854d118a81b3fed094a495f7455d"}',X'0432B16F407B0D7CCD4AF5755D03E917',X'9CAC171BD152FAC835299080C8523CF3','{"arguments":{"question":"Which?","choices":["A-1","B-2"]}}');
INSERT INTO "events" VALUES(2,6,'question_asked','{"at":1798699429.7760615,"call":1,"question_id":"q-2a2827f3ad"}',X'0F8A311923E24939EE4B531A76A04ACD',X'1EB190685604D10200CF30CD0EE7BA14','{"text":"Which?","choices":["A-1","B-2"]}');
INSERT INTO "events" VALUES(2,7,'run_paused','{"at":1798699429.7760935,"status":"awaiting_answer"}',X'FFD0D53FC4A4217035DDD55C3B8F89AD',X'17158BB996295D64600E649A48486C2E','{"reason":"waiting for the user to answer a question"}');
INSERT INTO "events" VALUES(2,8,'run_resumed','{"at":1798699429.780579}',X'51316299069BB578B77C70A86712F2A3',X'0E9257A03D7DF666A255E88E319924D1','{}');
INSERT INTO "events" VALUES(2,9,'question_answered','{"at":1798699429.780825,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"11238ddd","epoch":"6e482e97f20e5beb","value":"00edc6814bb6cf51e96cf8627095026c"},"call":1,"question_id":"q-2a2827f3ad"}',X'6E2BE84132F6BF273B5C3447AB025BD1',X'1D63FDAE44BB7CA8332E820520AECFF3','{"text":"B-2"}');
INSERT INTO "events" VALUES(2,10,'tool_completed','{"at":1798699429.7818384,"call":1,"tool":"ask_user","truncated":false}',X'2A737AD04EF5A73236275ED4442129A2',X'62188552DED8F973B0F0A48B2A45E467','{"value":"B-2"}');
INSERT INTO "events" VALUES(2,11,'model_requested','{"at":1798699429.7819579,"model":"scripted","prompt_revision":"12ae32cb","attempt":1,"reflecting":false,"estimate":{"input_tokens":152,"output_tokens":0},"cost":0.0}',X'9776B5D894747252C310B70E9D87F6B9',X'5B2A40E75818B8F3E643129AA0879B55','{}');
INSERT INTO "events" VALUES(2,12,'model_replied','{"at":1798699429.782326,"usage":{"input_tokens":0,"output_tokens":0},"cost":0.0}',X'22CFCA2604D2C984F7A34ABB28A3AB50',X'DC18EAAF95B23CEA965325A2E2067974','{"reply":{"text":"","calls":[{"tool":"refund","arguments":{"order":"B-2"},"id":"call_2"}],"usage":{"input_tokens":0,"output_tokens":0},"output":null,"opaque":null}}');
INSERT INTO "events" VALUES(2,13,'tool_authorized','{"at":1798699429.7826746,"call":2,"tool":"refund","access":"write","required":false,"definition":"85dc79e86f3864b0aaa4b10f9888a6a9"}',X'DDDBDA970F05DE4E9F6E7FB7E72A8542',X'5C7B0D95E6D830A0C12411D9B2618353','{"arguments":{"order":"B-2"}}');
INSERT INTO "events" VALUES(2,14,'approval_requested','{"at":1798699429.7832305,"call":2,"approval_id":"ap-25868cbd0d","tool":"refund","definition":"85dc79e86f3864b0aaa4b10f9888a6a9","fingerprint":"a427c0be2b5d8f3dcfccc58cb21fcaec","expires_at":4952299429.782817}',X'1E4A430EF372478B651E606C83A30C39',X'3C5D7D69D3DFE9427197FF5FE5D69773','{"preview":{"id":"ap-25868cbd0d","run_id":"half-signed","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"refund","arguments":{"order":"B-2"},"effect":{"summary":"Refund an order.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":null,"discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":3153600000.0,"reason":"this tool changes something, so a person decides","approvers":2},"fingerprint":"a427c0be2b5d8f3dcfccc58cb21fcaec","expires_at":4952299429.782817,"origins":{"order":"the user''s request"},"evidence":["ask_user(question=''Which?'', choices=[''A-1'', ''B-2''])"],"compensation":null,"changes":[],"rules":[],"signed_by":[]}}');
INSERT INTO "events" VALUES(2,15,'run_paused','{"at":1798699429.783303,"status":"awaiting_approval","until":4952299429.782817}',X'B25A34CB4B007D100B50DAAB7215FF27',X'624B63ADD3AB639D4B6FA13C0166DE7D','{"reason":"waiting for a person to decide on refund(order=''B-2'')"}');
INSERT INTO "events" VALUES(2,16,'run_resumed','{"at":1798699429.7901423}',X'EACFACBD623510BA8CEF2F0D05EE1314',X'0F957666F6D11E1B80F5364E88E336FA','{}');
INSERT INTO "events" VALUES(2,17,'approval_signed','{"at":1798699429.7903044,"by":{"name":"bo","tenant":"default","groups":[],"roles":["approver"],"issuer":"application"},"signature":{"key_id":"11238ddd","epoch":"6e482e97f20e5beb","value":"b27372206db224d42a05367c5fc0e940"},"call":2,"approval_id":"ap-25868cbd0d","fingerprint":"a427c0be2b5d8f3dcfccc58cb21fcaec","verdict":"approved","actor":"ada","role":"approver","decided_at":1798699429.786537,"expires_at":4952299429.782817}',X'42900B72E532FFA525C142B21B7E6C7B',X'00C9C57557FA4E78065E22D0AB1FB017','{"reason":""}');
INSERT INTO "events" VALUES(2,18,'run_paused','{"at":1798699429.7915156,"status":"awaiting_approval","until":4952299429.782817}',X'8EF74D44B7E4DD9AE151E402A6F37260',X'798462EDE584669DD31719E80B592B58','{"reason":"waiting for a person to decide on refund(order=''B-2'')"}');
INSERT INTO "events" VALUES(3,1,'run_started','{"at":1798699429.9588873,"agent":"gate:shop","principal":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"limits":{"max_steps":20,"max_tool_calls":40,"max_tool_attempts":80,"max_tokens":1000000,"max_cost":null,"max_seconds":1200.0},"model":"","prompt_revision":"12ae32cb","conversation":"gate-7da852ee6c3692de7bbff9265f0c91c4","continue_after_denial":false,"reflect":false,"repeat_writes":true}',X'C5D56D8714808EF7FE9733533F1C4C4D',X'2DD3ABD585D3CB7F10F1D3460CDDBE6D','{"input":"order(item=''tea'')","earlier":[],"proposal":{"tool":"order","arguments":{"item":"tea"},"id":""}}');
INSERT INTO "events" VALUES(3,2,'run_admitted','{"at":1798699429.959795}',X'183F2E52DF9BFC415951659AE2639472',X'82B158267AE30E7329B35709B3DACE39','{}');
INSERT INTO "events" VALUES(3,3,'tool_authorized','{"at":1798699429.960521,"call":1,"tool":"order","access":"write","required":false,"definition":"bf8085ac612dfa9d2b9515d4cc57dc8c"}',X'041FCF8000B3FF83AC41249D93F269F1',X'6D8B7B4145ECA5F353F7A143DA145917','{"arguments":{"item":"tea"}}');
INSERT INTO "events" VALUES(3,4,'approval_requested','{"at":1798699429.9638577,"call":1,"approval_id":"ap-2d89259df8","tool":"order","definition":"bf8085ac612dfa9d2b9515d4cc57dc8c","fingerprint":"324200bbf1dcfd3684a97bfca7d2d6a7","expires_at":2798699429.9637938}',X'581BF1B9F921E9401E0CA6C7E5E1C389',X'FD7B8C92FCD29378F5CF58C41DBCF201','{"preview":{"id":"ap-2d89259df8","run_id":"gate-7da852ee6c3692de7bbff9265f0c91c4-1","actor":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"tool":"order","arguments":{"item":"tea"},"effect":{"summary":"Call order.","resource":null,"version":null,"reversible":null,"cost":null,"recipient":null,"destination":"the MCP server shop","discloses":null,"details":null},"policy":{"roles":[],"other_than_requester":false,"expires_after":1000000000.0,"reason":"the gate''s policy does not let this call through by itself","approvers":1},"fingerprint":"324200bbf1dcfd3684a97bfca7d2d6a7","expires_at":2798699429.9637938,"origins":{"item":"outside Sayso"},"evidence":["proposed outside Sayso, perhaps by a model; what was read first is not known"],"compensation":null,"changes":[],"rules":["needs_approval"],"signed_by":[]}}');
INSERT INTO "events" VALUES(3,5,'run_paused','{"at":1798699429.9640183,"status":"awaiting_approval","until":2798699429.9637938}',X'B60643BB9D76E911BB31ADEE3209118B',X'A9CD1FB56CEF9A7534A62651F63FA794','{"reason":"waiting for a person to decide on order(item=''tea'')"}');
CREATE TABLE inbox (
    run     INTEGER NOT NULL,
    subject TEXT NOT NULL,  
    kind    TEXT NOT NULL,
    meta    TEXT NOT NULL,
    payload TEXT NOT NULL,
    PRIMARY KEY (run, subject)
) WITHOUT ROWID;
INSERT INTO "inbox" VALUES(3,'ap-2d89259df8','approval_decided','{"at":0.0,"by":{"name":"ada","tenant":"default","groups":[],"roles":["approver","operator"],"issuer":"application"},"signature":{"key_id":"11238ddd","epoch":"6e482e97f20e5beb","value":"b2a3c05f1fbc104ccfe0b47119887691"},"call":1,"approval_id":"ap-2d89259df8","fingerprint":"324200bbf1dcfd3684a97bfca7d2d6a7","verdict":"approved","actor":"ada","role":"approver","decided_at":1798699429.9888172,"expires_at":2798699429.9637938}','{"reason":""}');
CREATE TABLE meta (
    name  TEXT PRIMARY KEY,  
    value TEXT NOT NULL
) WITHOUT ROWID;
INSERT INTO "meta" VALUES('epoch','6e482e97f20e5beb');
INSERT INTO "meta" VALUES('format','1');
INSERT INTO "meta" VALUES('key_id','11238ddd');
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
INSERT INTO "pins" VALUES('default','shop','look_up','shoplookup','{"input_schema":{"properties":{"item":{"type":"string"}},"type":"object"},"name":"look_up"}',0);
INSERT INTO "pins" VALUES('default','shop','order','shoporder','{"input_schema":{"properties":{"item":{"type":"string"}},"type":"object"},"name":"order"}',0);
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
INSERT INTO "runs" VALUES(1,'default','asking',NULL,'ada','refunds','scripted','12ae32cb',NULL,'11238ddd','awaiting_answer',1.79869942976984596248e+09,1.79869942977299046519e+09,7,0,'whole',NULL,NULL,NULL,NULL,1);
INSERT INTO "runs" VALUES(2,'default','half-signed',NULL,'ada','refunds','scripted','12ae32cb',NULL,'11238ddd','awaiting_approval',1.79869942977460336684e+09,1.79869942979151558877e+09,18,0,'whole',NULL,NULL,NULL,NULL,3);
INSERT INTO "runs" VALUES(3,'default','gate-7da852ee6c3692de7bbff9265f0c91c4-1',NULL,'ada','gate:shop','','12ae32cb','gate-7da852ee6c3692de7bbff9265f0c91c4','11238ddd','awaiting_approval',1.7986994299588873386e+09,1.7986994299640183449e+09,5,0,'whole',NULL,NULL,NULL,NULL,1);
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
