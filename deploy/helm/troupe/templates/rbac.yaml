{{- $head := printf "%s-head" (include "troupe.name" .) -}}
{{- $provisioner := printf "%s-provisioner" (include "troupe.name" .) -}}
{{- $verbs := dict $provisioner (list "get" "list" "create" "delete") -}}
{{- if gt (int .Values.heads) 1 -}}
  {{- $_ := set $verbs $head (list "list") -}}
{{- end -}}
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $head }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
  annotations: {{ toJson .Values.head.serviceAccountAnnotations }}
---
apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ $provisioner }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
{{- range $account, $allowed := $verbs }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: Role
metadata:
  name: {{ $account }}
  labels: {{- include "troupe.labels" $ | nindent 4 }}
rules:
  - apiGroups: [""]
    resources: [pods]
    verbs: {{ toJson $allowed }}
---
apiVersion: rbac.authorization.k8s.io/v1
kind: RoleBinding
metadata:
  name: {{ $account }}
  labels: {{- include "troupe.labels" $ | nindent 4 }}
roleRef:
  apiGroup: rbac.authorization.k8s.io
  kind: Role
  name: {{ $account }}
subjects:
  - kind: ServiceAccount
    name: {{ $account }}
    namespace: {{ $.Release.Namespace | quote }}
{{- end }}
