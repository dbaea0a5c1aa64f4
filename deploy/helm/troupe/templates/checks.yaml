{{- /* Refuses the values that no cluster would start with. It makes no object. */ -}}
{{- $name := include "troupe.name" . -}}
{{- $heads := int .Values.heads -}}
{{- if not (regexMatch "^[a-z][a-z0-9-]{0,46}$" $name) -}}
  {{- fail (printf "Services are named after the release, so %q must start with a letter, and have no dot and at most 47 characters" $name) -}}
{{- end -}}
{{- if and (gt $heads 1) (not .Values.journal.url) -}}
  {{- fail (printf "%d heads share a PostgreSQL database; set journal.url to jdbc:postgresql://HOST:5432/DATABASE?user=USER" $heads) -}}
{{- end -}}
{{- if and (eq $heads 1) .Values.journal.url -}}
  {{- fail "a sole head keeps its journal on its volume; set heads to 3, or leave out journal.url" -}}
{{- end -}}
{{- if regexMatch "(?i)password=|^[^?]*@" .Values.journal.url -}}
  {{- fail "whoever can list pods could read a password in journal.url; put it in a Secret, and name that in journal.passwordSecret" -}}
{{- end -}}
{{- if and .Values.storage.bucket .Values.storage.claim -}}
  {{- fail "a cluster has one storage; set storage.bucket or storage.claim" -}}
{{- end -}}
{{- if .Values.cluster.storage -}}
  {{- fail "set storage.bucket or storage.claim in place of cluster.storage" -}}
{{- end -}}
{{- if .Values.cluster.cluster_name -}}
  {{- fail "the cluster is named after the release; leave out cluster.cluster_name" -}}
{{- end -}}
{{- range $key, $value := omit (.Values.cluster.provider | default dict) "start_timeout_minutes" -}}
  {{- if not (and (eq $key "type") (eq (toString $value) "kubernetes")) -}}
    {{- fail (printf "the chart sets the provider, from the values image and credentialsSecret; leave out cluster.provider.%s" $key) -}}
  {{- end -}}
{{- end -}}
{{- $running := lookup "apps/v1" "StatefulSet" .Release.Namespace (printf "%s-head" $name) -}}
{{- $founded := dig "metadata" "annotations" "troupe.dev/heads" (toString $heads) $running -}}
{{- if ne $founded (toString $heads) -}}
  {{- fail (printf "this cluster was founded with heads=%s, and its journal cannot move; keep that, or install another release" $founded) -}}
{{- end -}}
