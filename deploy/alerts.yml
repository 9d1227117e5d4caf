# Gauges that come from the database are the same on every replica, hence `max`.
groups:
  - name: sortal-service
    rules:
      - alert: SortalDown
        expr: up{job="sortal"} == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot be scraped. Check the server, and the scraper's key."
      - alert: SortalDatabaseAway
        expr: sortal_database_up == 0
        for: 2m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} cannot reach its database. Loaded models still answer."
      - alert: SortalServerErrors
        expr: >-
          sum(rate(sortal_http_requests_total{status=~"5..", route!="/readyz"}[5m]))
          / sum(rate(sortal_http_requests_total[5m])) > 0.01
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $value | humanizePercentage }} of requests fail. The server's log has the cause."
      - alert: SortalSlowPredictions
        expr: >-
          histogram_quantile(0.99, sum by (le, route) (rate(
          sortal_http_request_duration_seconds_bucket{route=~".*/(predict|infer|invocations)"}[5m]))) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "One in a hundred requests to {{ $labels.route }} takes over a second."
      - alert: SortalProcessesDying
        expr: sum by (role) (increase(sortal_process_restarts_total[15m])) > 2
        labels: {severity: warning}
        annotations:
          summary: "A {{ $labels.role }} keeps dying. Check its memory, and the log."
      - alert: SortalModelCannotLoad
        expr: sum(increase(sortal_model_loads_total{outcome="failed"}[15m])) > 0
        labels: {severity: critical}
        annotations:
          summary: A version cannot be loaded. The log names it.

  - name: sortal-jobs
    rules:
      - alert: SortalNoRunner
        expr: max(sortal_runners) == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: No job runner is alive, so nothing is trained or scored.
      - alert: SortalJobsWaiting
        expr: max(sortal_job_wait_seconds) > 3600
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "A job has been queued for {{ $value | humanizeDuration }}. Add a runner."
      - alert: SortalJobsFailing
        expr: max(sortal_jobs_recently_failed) > 2
        labels: {severity: warning}
        annotations:
          summary: "{{ $value }} jobs failed in the last hour. GET /v1/jobs?status=failed says why."

  - name: sortal-models
    rules:
      - alert: SortalDrift
        expr: max by (model, signal) (sortal_drift_ratio{alias="production"}) > 1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} has drifted ({{ $labels.signal }}). See GET /v1/models/{{ $labels.model }}/drift."
      - alert: SortalAccuracyFell
        expr: >-
          max by (model) ((sortal_validation_accuracy{alias="production"} - sortal_live_accuracy)
          and sortal_feedback_rows >= 100) > 0.1
        for: 15m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.model }} does over ten points worse on feedback than in validation. Retrain it."
