# For `promtool test rules`: an hour of a healthy relay, and of relays that each have faults.
rule_files: [../../packaging/monitoring/alerts.yml]
tests:
  - interval: 1m
    input_series:
      - {series: 'up{job="tallyho",instance="well"}', values: 1x60}
      - {series: 'tallyho_batches_total{result="accepted",instance="well"}', values: 0+600x60}
      - {series: 'tallyho_batches_total{result="fork",instance="well"}', values: 0+1x60}
      - {series: 'tallyho_receivers{instance="well"}', values: 10x60}
      - {series: 'tallyho_draining{instance="well"}', values: 0x60}
      - {series: 'tallyho_sessions{role="feeder",instance="well"}', values: 1000x40 900x20}
      - {series: 'tallyho_upstreams{instance="well"}', values: 2x60}
      - {series: 'tallyho_upstreams_connected{instance="well"}', values: 2x57 1x2}
      - {series: 'tallyho_saturated_shards{instance="well"}', values: 0x55 1 0x4}

      - {series: 'up{job="tallyho",instance="down"}', values: 1x50 0x10}

      - {series: 'tallyho_batches_total{result="accepted",instance="cut"}', values: 600x60}
      - {series: 'tallyho_receivers{instance="cut"}', values: 10x60}
      - {series: 'tallyho_draining{instance="cut"}', values: 0x60}
      - {series: 'tallyho_sessions{role="feeder",instance="cut"}', values: 1000x40 0x20}
      - {series: 'tallyho_upstreams{instance="cut"}', values: 2x60}
      - {series: 'tallyho_upstreams_connected{instance="cut"}', values: 1x60}

      - {series: 'tallyho_batches_total{result="accepted",instance="drained"}', values: 600x60}
      - {series: 'tallyho_receivers{instance="drained"}', values: 10x60}
      - {series: 'tallyho_draining{instance="drained"}', values: 1x60}
      - {series: 'tallyho_sessions{role="feeder",instance="drained"}', values: 1000x40 0x20}
      - {series: 'tallyho_last_reload_failed{instance="drained"}', values: 0x60}
      - {series: 'tallyho_restart_needed{instance="drained"}', values: 1x60}

      - {series: 'tallyho_max_lag_seconds{role="relay",instance="busy"}', values: 9x60}
      - {series: 'tallyho_saturated_shards{instance="busy"}', values: 1x60}
      - {series: 'tallyho_forwarding_latency_seconds_bucket{le="1.024",instance="busy"}', values: 0+9x60}
      - {series: 'tallyho_forwarding_latency_seconds_bucket{le="+Inf",instance="busy"}', values: 0+10x60}
      - {series: 'tallyho_sockets{instance="busy"}', values: 95x60}
      - {series: 'tallyho_max_connections{instance="busy"}', values: 100x60}
      - {series: 'tallyho_backlog_bytes{instance="busy"}', values: 90x60}
      - {series: 'tallyho_max_backlog_bytes{instance="busy"}', values: 100x60}
      - {series: 'tallyho_batches_total{result="invalid",instance="busy"}', values: 0+600x60}
      - {series: 'tallyho_admin_failed_handshakes_total{instance="busy"}', values: 0+5x60}
    promql_expr_test:
      - expr: count by (alertname, instance) (ALERTS{alertstate="firing"})
        eval_time: 60m
        exp_samples:
          - {labels: '{alertname="TallyhoDown",instance="down"}', value: 1}
          - {labels: '{alertname="TallyhoNoTraffic",instance="cut"}', value: 1}
          - {labels: '{alertname="TallyhoLostFeeders",instance="cut"}', value: 1}
          - {labels: '{alertname="TallyhoUpstreamDown",instance="cut"}', value: 1}
          - {labels: '{alertname="TallyhoLeftDraining",instance="drained"}', value: 1}
          - {labels: '{alertname="TallyhoSettingsNotApplied",instance="drained"}', value: 1}
          - {labels: '{alertname="TallyhoLinkBehind",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoSaturated",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoSlow",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoNearlyFull",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoBacklogHigh",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoBadBatches",instance="busy"}', value: 1}
          - {labels: '{alertname="TallyhoOperatorLinkProbed",instance="busy"}', value: 1}
