# Alerts on the metrics of `memtop serve`. List this file under rule_files in prometheus.yml.
groups:
  - name: memtop
    rules:
      - alert: MemoryBandwidthBound
        expr: avg_over_time(memtop_socket_verdict{verdict="bandwidth-bound"}[10m]) > 0.8
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "Socket {{ $labels.socket }} of {{ $labels.instance }} is held back by memory bandwidth"
          description: "More threads will not help. Move work to another socket or host, or move fewer bytes."

      - alert: MemoryChannelSilent
        expr: memtop_channel_silent{tier="dram"} == 1
        for: 30m
        labels:
          severity: info
        annotations:
          summary: "Channel {{ $labels.channel }} of socket {{ $labels.socket }} on {{ $labels.instance }} carries nothing"
          description: "Its slots are empty, or its module is not in use. That lowers the socket's peak."

      - alert: MemoryTrafficImbalanced
        expr: avg_over_time(memtop_socket_verdict{verdict="imbalanced"}[10m]) > 0.8
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "Socket {{ $labels.socket }} of {{ $labels.instance }} loads its channels unevenly"
          description: "Look for a power-of-two stride, one hot page, or interleaving that is switched off."

      - alert: MemoryTrafficRemote
        expr: avg_over_time(memtop_socket_verdict{verdict="remote"}[10m]) > 0.8
        for: 10m
        labels:
          severity: info
        annotations:
          summary: "Socket {{ $labels.socket }} of {{ $labels.instance }} waits for another node's memory"
          description: "Put the data beside its threads, or bind both with numactl."

      - alert: MemtopBandwidthLost
        expr: >-
          max by (job, instance) (memtop_gap{figure="dram"})
          and max by (job, instance) (max_over_time(memtop_socket_counted_seconds_total[1d]))
        for: 15m
        labels:
          severity: warning
        annotations:
          summary: "memtop no longer measures bandwidth on {{ $labels.instance }}"
          description: "Run `memtop doctor` there as the service's user."

      - alert: MemtopCountersUntrusted
        expr: avg_over_time(memtop_socket_suspect[10m]) > 0.5
        for: 10m
        labels:
          severity: warning
        annotations:
          summary: "{{ $labels.instance }} counts more traffic than its memory can carry"
          description: "Another tool, such as PCM or LIKWID, may have reprogrammed the counters."

      - alert: MemtopStale
        expr: memtop_sample_age_seconds > 2 * memtop_sample_interval_seconds + 5
        for: 5m
        labels:
          severity: warning
        annotations:
          summary: "memtop on {{ $labels.instance }} answers but has stopped sampling"
          description: "Its figures are withheld until it samples again. Restart the service."
