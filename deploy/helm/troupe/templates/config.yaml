{{- $name := include "troupe.name" . -}}
{{- $cluster := deepCopy .Values.cluster -}}
{{- $_ := set $cluster "cluster_name" $name -}}
{{- $provider := dict "type" "kubernetes" "image" .Values.image "credentials_secret" (include "troupe.secret" .) "provisioner" (printf "%s-provisioner:7400" $name) -}}
{{- $_ = set $cluster "provider" (merge $provider ($cluster.provider | default dict)) -}}
{{- if not $cluster.available_node_types -}}
  {{- $_ = set $cluster "available_node_types" (fromYaml "small: {resources: {CPU: 2, memory: 2g}, object_store_memory: 512m}") -}}
{{- end -}}

{{- /* Each type's pod gets what the chart has for all pods. Where both say something, the type wins. */ -}}
{{- range $type := $cluster.available_node_types -}}
  {{- $pod := $type.node_config | default dict -}}
  {{- $spec := mergeOverwrite (dict "securityContext" (include "troupe.podSecurity" $ | fromYaml)) ($pod.spec | default dict) -}}
  {{- $containers := $spec.containers | default (list dict) -}}
  {{- $node := mergeOverwrite (dict "securityContext" (include "troupe.containerSecurity" $ | fromYaml)) (first $containers) -}}
  {{- with $.Values.imagePullSecrets -}}
    {{- $_ = set $spec "imagePullSecrets" (concat . ($spec.imagePullSecrets | default list) | uniq) -}}
  {{- end -}}
  {{- range $key := list "env" "envFrom" -}}
    {{- with get $.Values $key -}}
      {{- $_ = set $node $key (concat . (get $node $key | default list)) -}}
    {{- end -}}
  {{- end -}}
  {{- with $.Values.storage.claim -}}
    {{- $_ = set $spec "volumes" (append ($spec.volumes | default list) (dict "name" "troupe-storage" "persistentVolumeClaim" (dict "claimName" .))) -}}
    {{- $_ = set $node "volumeMounts" (append ($node.volumeMounts | default list) (dict "name" "troupe-storage" "mountPath" "/var/lib/troupe-storage")) -}}
  {{- end -}}
  {{- $_ = set $spec "containers" (prepend (rest $containers) $node) -}}
  {{- $_ = set $type "node_config" (set $pod "spec" $spec) -}}
{{- end -}}
apiVersion: v1
kind: ConfigMap
metadata:
  name: {{ $name }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
data:
  cluster.yaml: |
    {{- toYaml $cluster | nindent 4 }}
