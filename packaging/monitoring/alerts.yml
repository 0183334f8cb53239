# Prometheus alerts for relays that are scraped as the job `tallyho`.
groups:
  - name: tallyho
    rules:
      - alert: TallyhoDown
        expr: up{job="tallyho"} == 0
        for: 1m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} does not answer."

      - alert: TallyhoNoTraffic
        expr: >
          rate(tallyho_batches_total{result="accepted"}[2m]) == 0
          and ignoring(result) tallyho_receivers > 0
          and ignoring(result) tallyho_draining == 0
        for: 3m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has stopped accepting batches."

      - alert: TallyhoLostFeeders
        expr: >
          tallyho_sessions{role="feeder"} < 0.7 * max_over_time(tallyho_sessions{role="feeder"}[30m]) - 5
          and ignoring(role) tallyho_draining == 0
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} has lost over 30% of its feeders."

      - alert: TallyhoUpstreamDown
        expr: tallyho_upstreams_connected < tallyho_upstreams
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} cannot link to an upstream. `tallyho ctl status` names it."

      - alert: TallyhoLinkBehind
        expr: tallyho_max_lag_seconds{role="relay"} > 5
        for: 1m
        labels: {severity: warning}
        annotations:
          summary: "A link of {{ $labels.instance }} is over 5 s behind. At 30 s it is dropped."

      - alert: TallyhoSaturated
        expr: avg_over_time(tallyho_saturated_shards[5m]) > 0.5 or tallyho_crowded_shards > 0
        for: 5m
        labels: {severity: critical}
        annotations:
          summary: "{{ $labels.instance }} has more traffic than its shards can carry."

      - alert: TallyhoSlow
        expr: histogram_quantile(0.99, rate(tallyho_forwarding_latency_seconds_bucket[5m])) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} takes over a second to forward 1% of its records."

      - alert: TallyhoNearlyFull
        expr: tallyho_sockets / tallyho_max_connections > 0.9
        for: 5m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} uses over 90% of max-connections."

      - alert: TallyhoBacklogHigh
        expr: tallyho_backlog_bytes / tallyho_max_backlog_bytes > 0.8
        for: 2m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} is close to dropping its slowest reader."

      - alert: TallyhoBadBatches
        expr: rate(tallyho_batches_total{result=~"invalid|fork"}[5m]) > 1
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} keeps getting batches that are {{ $labels.result }}."

      - alert: TallyhoSettingsNotApplied
        expr: tallyho_last_reload_failed + tallyho_restart_needed > 0
        for: 10m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} runs with other settings than its file has. See its log."

      - alert: TallyhoLeftDraining
        expr: tallyho_draining == 1
        for: 30m
        labels: {severity: warning}
        annotations:
          summary: "{{ $labels.instance }} still takes no feeders. Restart it, or `tallyho ctl undrain`."

      - alert: TallyhoOperatorLinkProbed
        expr: increase(tallyho_admin_failed_handshakes_total[10m]) > 20
        labels: {severity: warning}
        annotations:
          summary: "Someone without the password keeps trying the operator link of {{ $labels.instance }}."
