{{- $name := printf "%s-head" (include "troupe.name" .) -}}
{{- $heads := int .Values.heads -}}
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: {{ $name }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
  annotations:
    troupe.dev/heads: {{ $heads | quote }}
spec:
  replicas: {{ $heads }}
  serviceName: {{ $name }}
  # No head is ready before the others have started.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
        {{- include "troupe.labels" . | nindent 8 }}
    spec:
      # Submitted drivers have this account too. It may only list pods, and only where heads must find each other.
      serviceAccountName: {{ $name }}
      automountServiceAccountToken: {{ gt $heads 1 }}
      # The pod's pause process then reaps what jobs leave behind, which a JVM would not.
      shareProcessNamespace: true
      # A drain takes up to 60 s.
      terminationGracePeriodSeconds: 65
      {{- include "troupe.pod" . | nindent 6 }}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: {{ $name }}
      containers:
        - name: head
          image: {{ .Values.image | quote }}
          args:
            - node
            - --head
            - --name=$(POD_NAME)
            # `kubectl port-forward` comes in by loopback.
            - --host=0.0.0.0
            - --advertise-host=$(POD_IP)
            - --state-dir=/var/lib/troupe/state
            - --config=/etc/troupe/cluster.yaml
            - --object-store-memory=256m
            {{- if gt $heads 1 }}
            - --heads={{ $heads }}
            - --bootstrap={{ $name }}
            - {{ printf "--journal-url=%s" .Values.journal.url | replace "$" "$$" | quote }}
            {{- end }}
            {{- if .Values.storage.bucket }}
            - {{ printf "--storage=%s" .Values.storage.bucket | replace "$" "$$" | quote }}
            {{- else if .Values.storage.claim }}
            - --storage=/var/lib/troupe-storage/{{ include "troupe.name" . }}
            {{- end }}
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: TROUPE_CREDENTIALS
              value: /var/run/secrets/troupe/credentials.pem
            # For `kubectl exec` of a command.
            - name: TROUPE_CLUSTER
              value: 127.0.0.1:7400
            {{- with .Values.journal.passwordSecret }}
            - name: TROUPE_JOURNAL_PASSWORD
              valueFrom:
                secretKeyRef: {name: {{ quote . }}, key: {{ quote $.Values.journal.passwordKey }}}
            {{- end }}
            {{- range .Values.env }}
            - {{ toJson . }}
            {{- end }}
          envFrom: {{ toJson .Values.envFrom }}
          ports:
            - {name: grpc, containerPort: 7400}
            - {name: management, containerPort: 7401} # Cluster Bootstrap looks for this name.
            - {name: artery, containerPort: 7402}
            - {name: objects, containerPort: 7403}
          startupProbe:
            httpGet: {path: /alive, port: management, scheme: HTTPS}
            periodSeconds: 2
            timeoutSeconds: 2
            failureThreshold: 90
          livenessProbe:
            httpGet: {path: /alive, port: management, scheme: HTTPS}
            periodSeconds: 10
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /ready, port: management, scheme: HTTPS}
            periodSeconds: 5
            timeoutSeconds: 5
          resources: {{ toJson .Values.head.resources }}
          securityContext: {{- include "troupe.containerSecurity" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            {{- include "troupe.mounts" . | nindent 12 }}
            - {name: state, mountPath: /var/lib/troupe}
            - {name: shm, mountPath: /dev/shm}
            {{- if .Values.storage.claim }}
            - {name: storage, mountPath: /var/lib/troupe-storage}
            {{- end }}
      volumes:
        {{- include "troupe.volumes" . | nindent 8 }}
        - name: shm
          emptyDir: {medium: Memory}
        {{- with .Values.storage.claim }}
        - name: storage
          persistentVolumeClaim: {claimName: {{ quote . }}}
        {{- end }}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        {{- with .Values.head.volume.storageClass }}
        storageClassName: {{ quote . }}
        {{- end }}
        resources:
          requests: {storage: {{ quote .Values.head.volume.size }}}
{{- if gt $heads 1 }}
---
# A majority must stay up. A sole head has no budget, as that would keep its machine from ever being drained.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: {{ $name }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: {{ $name }}
{{- end }}
