"""The names under which exports commonly give a time, a message, a level and a trace."""

TIME = ("time", "timestamp", "@timestamp", "ts", "datetime", "date", "t")
MESSAGE = ("message", "msg", "log", "line", "body", "text", "event")
LEVEL = ("level", "severity", "lvl", "levelname", "log.level", "severity_text")
TRACE = ("trace_id", "traceId", "traceID", "trace.id", "request_id", "requestId")
