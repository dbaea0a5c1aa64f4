{{- if .Values.monitor.enabled -}}
{{- $name := include "troupe.name" . -}}
{{- $secret := include "troupe.secret" . | quote -}}
apiVersion: monitoring.coreos.com/v1
kind: ServiceMonitor
metadata:
  name: {{ $name }}
  labels: {{- merge (deepCopy .Values.monitor.labels) (include "troupe.labels" . | fromYaml) | toYaml | nindent 4 }}
spec:
  selector:
    matchLabels:
      app: {{ $name }}
  endpoints:
    - port: management
      path: /metrics
      scheme: https
      interval: {{ .Values.monitor.interval | quote }}
      authorization:
        credentials: {name: {{ $secret }}, key: read-only-token}
      tlsConfig:
        serverName: troupe
        ca:
          secret: {name: {{ $secret }}, key: authority.pem}
{{- end }}
