{{/* Names the cluster, and starts the name of each object. */}}
{{- define "troupe.name" -}}
{{- contains "troupe" .Release.Name | ternary .Release.Name (printf "%s-troupe" .Release.Name) -}}
{{- end -}}

{{- define "troupe.secret" -}}
{{- .Values.credentialsSecret | default (include "troupe.name" .) -}}
{{- end -}}

{{- define "troupe.labels" -}}
app.kubernetes.io/name: troupe
app.kubernetes.io/instance: {{ .Release.Name | quote }}
app.kubernetes.io/managed-by: {{ .Release.Service | quote }}
{{- end -}}

{{/* These two meet the restricted Pod Security Standard. */}}
{{- define "troupe.podSecurity" -}}
runAsNonRoot: true
fsGroup: 10001
fsGroupChangePolicy: OnRootMismatch
seccompProfile: {type: RuntimeDefault}
{{- end -}}

{{- define "troupe.containerSecurity" -}}
allowPrivilegeEscalation: false
capabilities: {drop: [ALL]}
{{- end -}}

{{/* What the pods of the heads and of the provisioner have in common. */}}
{{- define "troupe.pod" -}}
enableServiceLinks: false
securityContext: {{- include "troupe.podSecurity" . | nindent 2 }}
imagePullSecrets: {{ toJson .Values.imagePullSecrets }}
nodeSelector: {{ toJson .Values.head.nodeSelector }}
tolerations: {{ toJson .Values.head.tolerations }}
{{- end -}}

{{/* They are mounted whole: a kubelet never updates a file that has a subPath. */}}
{{- define "troupe.mounts" -}}
- {name: config, mountPath: /etc/troupe, readOnly: true}
- {name: credentials, mountPath: /var/run/secrets/troupe, readOnly: true}
{{- end -}}

{{- define "troupe.volumes" -}}
- name: config
  configMap: {name: {{ include "troupe.name" . }}}
- name: credentials
  secret:
    secretName: {{ include "troupe.secret" . | quote }}
    defaultMode: 288 # 0440
    items:
      - {key: credentials.pem, path: credentials.pem}
{{- end -}}
