# List every replica as a target: each reports its own workers' counters.
global:
  scrape_interval: 15s
  evaluation_interval: 15s

rule_files:
  - alerts.yml

scrape_configs:
  - job_name: sortal
    authorization:
      # Holds a key with the scope `read`.
      credentials_file: /run/secrets/sortal_metrics_key
    static_configs:
      - targets: ["api:8000"]
