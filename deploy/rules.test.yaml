# promtool test rules deploy/rules.test.yaml
# Each alert is quiet at first, and then fires for `loud` and for nobody `calm`.
rule_files: [rules.yaml]
evaluation_interval: 1m
group_eval_order: [sayso-objectives, sayso-alerts]
tests:
  - name: models that fail or are slow miss their objectives, and a handful of calls proves nothing
    interval: 1m
    input_series:
      - {series: 'sayso_model_calls_total{tenant="loud", outcome="ok"}', values: 0+95x40}
      - {series: 'sayso_model_calls_total{tenant="loud", outcome="transport"}', values: 0+5x40}
      - {series: 'sayso_model_call_seconds_count{tenant="loud"}', values: 0+100x40}
      - {series: 'sayso_model_call_seconds_bucket{tenant="loud", le="30.0"}', values: 0+90x40}
      - {series: 'sayso_model_calls_total{tenant="calm", outcome="ok"}', values: 0+100x40}
      - {series: 'sayso_model_call_seconds_count{tenant="calm"}', values: 0+100x40}
      - {series: 'sayso_model_call_seconds_bucket{tenant="calm", le="30.0"}', values: 0+97x40}
      - {series: 'sayso_model_calls_total{tenant="calm-and-idle", outcome="transport"}', values: 0+0.1x40}
    promql_expr_test:
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{tenant="loud", objective="model_availability"}', value: 1}
          - {labels: '{tenant="loud", objective="model_latency"}', value: 1}

  - name: tools that fail or are slow miss their objectives, and denials do not count
    interval: 1m
    input_series:
      - {series: 'sayso_tool_calls_total{tenant="loud", outcome="ok"}', values: 0+95x40}
      - {series: 'sayso_tool_calls_total{tenant="loud", outcome="unknown"}', values: 0+5x40}
      - {series: 'sayso_tool_call_seconds_count{tenant="loud"}', values: 0+100x40}
      - {series: 'sayso_tool_call_seconds_bucket{tenant="loud", le="10.0"}', values: 0+90x40}
      - {series: 'sayso_tool_calls_total{tenant="calm", outcome="ok"}', values: 0+50x40}
      - {series: 'sayso_tool_calls_total{tenant="calm", outcome="denied"}', values: 0+50x40}
      - {series: 'sayso_tool_call_seconds_count{tenant="calm"}', values: 0+50x40}
      - {series: 'sayso_tool_call_seconds_bucket{tenant="calm", le="10.0"}', values: 0+49x40}
    promql_expr_test:
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{tenant="loud", objective="tool_availability"}', value: 1}
          - {labels: '{tenant="loud", objective="tool_latency"}', value: 1}

  - name: approvals that expire miss their objective, however soon they do
    interval: 1m
    input_series:
      - {series: 'sayso_approval_seconds_count{tenant="loud", outcome="approved"}', values: 0+4x40}
      - {series: 'sayso_approval_seconds_bucket{tenant="loud", le="1800.0", outcome="approved"}', values: 0+4x40}
      - {series: 'sayso_approval_seconds_count{tenant="loud", outcome="expired"}', values: 0+1x40}
      - {series: 'sayso_approval_seconds_bucket{tenant="loud", le="1800.0", outcome="expired"}', values: 0+1x40}
      - {series: 'sayso_approval_seconds_count{tenant="calm", outcome="rejected"}', values: 0+20x40}
      - {series: 'sayso_approval_seconds_bucket{tenant="calm", le="1800.0", outcome="rejected"}', values: 0+19x40}
    promql_expr_test:
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{tenant="loud", objective="approval_latency"}', value: 1}

  - name: exhausted or slow runs miss their objectives, and cancelled ones do not count
    interval: 1m
    input_series:
      - {series: 'sayso_runs_total{tenant="loud", status="completed"}', values: 0+7x40}
      - {series: 'sayso_runs_total{tenant="loud", status="budget_exhausted"}', values: 0+3x40}
      - {series: 'sayso_run_seconds_count{tenant="loud"}', values: 0+10x40}
      - {series: 'sayso_run_seconds_bucket{tenant="loud", le="120.0"}', values: 0+8x40}
      - {series: 'sayso_runs_total{tenant="calm", status="completed"}', values: 0+5x40}
      - {series: 'sayso_runs_total{tenant="calm", status="cancelled"}', values: 0+5x40}
      - {series: 'sayso_run_seconds_count{tenant="calm"}', values: 0+10x40}
      - {series: 'sayso_run_seconds_bucket{tenant="calm", le="120.0"}', values: 0+10x40}
    promql_expr_test:
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 10m
        exp_samples: []
      - expr: count by (tenant, objective) (ALERTS{alertname="SaysoObjectiveMissed", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{tenant="loud", objective="task_success"}', value: 1}
          - {labels: '{tenant="loud", objective="task_latency"}', value: 1}

  - name: a class that jumps is a shift, and one that was always as high is not
    interval: 1m
    input_series:
      - {series: 'sayso_tool_calls_total{tenant="loud", outcome="ok"}', values: 0+100x120}
      - {series: 'sayso_failures_total{tenant="loud", class="malformed"}', values: 0+1x90 120+30x29}
      - {series: 'sayso_failures_total{tenant="loud", class="timeout"}', values: 0+1x120}
      - {series: 'sayso_model_calls_total{tenant="calm", outcome="ok"}', values: 0+100x120}
      - {series: 'sayso_failures_total{tenant="calm", class="malformed"}', values: 0+30x120}
    promql_expr_test:
      - expr: count by (tenant, class) (ALERTS{alertname="SaysoFailureClassShift", alertstate="firing"})
        eval_time: 85m
        exp_samples: []
      - expr: count by (tenant, class) (ALERTS{alertname="SaysoFailureClassShift", alertstate="firing"})
        eval_time: 110m
        exp_samples:
          - {labels: '{tenant="loud", class="malformed"}', value: 1}

  - name: a storm is many retries that are also much of the traffic
    interval: 1m
    input_series:
      - {series: 'sayso_retries_total{tenant="loud", source="tool"}', values: 0+40x40}
      - {series: 'sayso_tool_calls_total{tenant="loud", outcome="transport"}', values: 0+50x40}
      - {series: 'sayso_model_calls_total{tenant="loud", outcome="transport"}', values: 0+50x40}
      - {series: 'sayso_retries_total{tenant="calm", source="tool"}', values: 0+20x40}
      - {series: 'sayso_tool_calls_total{tenant="calm", outcome="ok"}', values: 0+50x40}
      - {series: 'sayso_model_calls_total{tenant="calm", outcome="ok"}', values: 0+50x40}
      - {series: 'sayso_retries_total{tenant="calm-and-idle", source="model"}', values: 0+1x40}
      - {series: 'sayso_model_calls_total{tenant="calm-and-idle", outcome="ok"}', values: 0+2x40}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoRetryStorm", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoRetryStorm", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: an approval is stuck after half an hour, however many processes report it
    interval: 1m
    input_series:
      - {series: 'sayso_oldest_approval_seconds{tenant="loud"}', values: 0+60x40}
      - {series: 'sayso_oldest_approval_seconds{tenant="calm", instance="a"}', values: 1000x40}
      - {series: 'sayso_oldest_approval_seconds{tenant="calm", instance="b"}', values: 1000x40}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoApprovalsStuck", alertstate="firing"})
        eval_time: 30m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoApprovalsStuck", alertstate="firing"})
        eval_time: 40m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: several repeating runs fire, and one does not
    interval: 1m
    input_series:
      - {series: 'sayso_failures_total{tenant="loud", class="repeated"}', values: 0x20 4x20}
      - {series: 'sayso_failures_total{tenant="calm", class="repeated"}', values: 0x20 1x20}
      - {series: 'sayso_failures_total{tenant="calm", class="timeout"}', values: 0+5x40}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoRepeatedCalls", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoRepeatedCalls", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: a write that stays in doubt fires, and one that is soon settled does not
    interval: 1m
    input_series:
      - {series: 'sayso_writes_in_doubt{tenant="loud"}', values: 0x20 1x20}
      - {series: 'sayso_writes_in_doubt{tenant="calm"}', values: 0x26 1x3 0x10}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoUnknownOutcomes", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoUnknownOutcomes", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: a large share of failed drafts fires
    interval: 1m
    input_series:
      - {series: 'sayso_answers_total{tenant="loud", result="passed"}', values: 0+6x40}
      - {series: 'sayso_answers_total{tenant="loud", result="sent_back"}', values: 0+2x40}
      - {series: 'sayso_answers_total{tenant="loud", result="unverified"}', values: 0+1x40}
      - {series: 'sayso_answers_total{tenant="calm", result="passed"}', values: 0+9x40}
      - {series: 'sayso_answers_total{tenant="calm", result="sent_back"}', values: 0+1x40}
      - {series: 'sayso_answers_total{tenant="calm-and-idle", result="unverified"}', values: 0+0.1x40}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoCitationFailures", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoCitationFailures", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: one reach outside a scope fires, and a restart does not
    interval: 1m
    input_series:
      - {series: 'sayso_scope_denials_total{tenant="loud", kind="document"}', values: 0x20 1x20}
      - {series: 'sayso_scope_denials_total{tenant="calm", kind="document"}', values: 3x20 0x20}
    promql_expr_test:
      - expr: count by (tenant, kind) (ALERTS{alertname="SaysoCrossScopeAttempts", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant, kind) (ALERTS{alertname="SaysoCrossScopeAttempts", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud", kind="document"}', value: 1}

  - name: budget stops fire when they are a large share of runs
    interval: 1m
    input_series:
      - {series: 'sayso_budget_stops_total{tenant="loud", budget="steps"}', values: 0+1x40}
      - {series: 'sayso_runs_total{tenant="loud", status="completed"}', values: 0+10x40}
      - {series: 'sayso_budget_stops_total{tenant="calm", budget="steps"}', values: 0+1x40}
      - {series: 'sayso_runs_total{tenant="calm", status="completed"}', values: 0+100x40}
    promql_expr_test:
      - expr: count by (tenant, budget) (ALERTS{alertname="SaysoBudgetStops", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant, budget) (ALERTS{alertname="SaysoBudgetStops", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud", budget="steps"}', value: 1}

  - name: a queue that does not move fires
    interval: 1m
    input_series:
      - {series: 'sayso_oldest_queued_seconds{tenant="loud"}', values: 0+60x40}
      - {series: 'sayso_oldest_queued_seconds{tenant="calm"}', values: 120x40}
    promql_expr_test:
      - expr: count by (tenant) (ALERTS{alertname="SaysoQueueStalled", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (tenant) (ALERTS{alertname="SaysoQueueStalled", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{tenant="loud"}', value: 1}

  - name: a job is down when none of its processes answers
    interval: 1m
    input_series:
      - {series: 'up{job="sayso-loud"}', values: 1x20 0x20}
      - {series: 'up{job="sayso-calm", instance="a"}', values: 0x40}
      - {series: 'up{job="sayso-calm", instance="b"}', values: 1x40}
    promql_expr_test:
      - expr: count by (job) (ALERTS{alertname="SaysoDown", alertstate="firing"})
        eval_time: 3m
        exp_samples: []
      - expr: count by (job) (ALERTS{alertname="SaysoDown", alertstate="firing"})
        eval_time: 30m
        exp_samples:
          - {labels: '{job="sayso-loud"}', value: 1}
