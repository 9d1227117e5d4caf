apiVersion: 1
providers:
  - name: Sortal
    type: file
    options:
      path: /etc/grafana/dashboards
