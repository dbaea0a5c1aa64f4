# Prometheus rules for a cluster that is scraped as the job "troupe". Every head reports the whole cluster, hence max.
groups:
  - name: troupe
    rules:
      - alert: TroupeHasNoHead
        expr: absent(troupe_nodes{job="troupe"})
        for: 2m
        labels: {severity: critical}
        annotations: {summary: No head answers.}
      - alert: TroupeHeadCannotWriteItsJournal
        expr: max by (job) (troupe_nodes{state="unhealthy"}) > 0
        for: 1m
        labels: {severity: critical}
        annotations: {summary: A head cannot write its journal. 'troupe status' gives the cause.}
      - alert: TroupeLaunchesFail
        expr: max by (job) (increase(troupe_node_events_total{kind="launch-failed"}[15m])) > 2
        labels: {severity: warning}
        annotations: {summary: New nodes do not start. 'troupe list events' gives the cause.}
      - alert: TroupeLosesNodes
        expr: max by (job) (increase(troupe_node_events_total{kind="lost"}[30m])) > 2
        labels: {severity: warning}
        annotations: {summary: Nodes go without a drain.}
      - alert: TroupeWorkIsStuck
        expr: max by (job) (troupe_tasks{state="pending"}) > 0 and max by (job) (troupe_tasks{state="running"}) == 0
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Tasks wait and none runs. 'troupe explain' says what for.}
      - alert: TroupeTasksWaitLong
        expr: histogram_quantile(0.9, max by (job, le) (rate(troupe_task_queue_seconds_bucket[15m]))) > 600
        for: 30m
        labels: {severity: warning}
        annotations: {summary: A tenth of tasks wait over ten minutes for a worker. 'troupe status' says what is short.}
      - alert: TroupeTasksHaveSlowed
        expr: >
          histogram_quantile(0.5, max by (job, le) (rate(troupe_task_run_seconds_bucket[1h])))
            > 5 * histogram_quantile(0.5, max by (job, le) (rate(troupe_task_run_seconds_bucket[1h] offset 1d))) > 1
        for: 1h
        labels: {severity: info}
        annotations: {summary: The median task runs five times as long as it did a day ago.}
      - alert: TroupeTasksFail
        expr: >
          max by (job) (rate(troupe_tasks_finished_total{state="failed"}[15m]))
            > 0.1 * max by (job) (rate(troupe_tasks_finished_total{state="succeeded"}[15m]))
        for: 15m
        labels: {severity: warning}
        annotations: {summary: Many tasks fail for good. 'troupe list tasks --state failed' gives the causes.}
