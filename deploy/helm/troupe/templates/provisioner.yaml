{{- $name := printf "%s-provisioner" (include "troupe.name" .) -}}
# Creates and deletes the nodes' pods for the heads. No user's code runs here, and it keeps no state.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ $name }}
  labels: {{- include "troupe.labels" . | nindent 4 }}
spec:
  replicas: 1
  selector:
    matchLabels:
      app: {{ $name }}
  template:
    metadata:
      labels:
        app: {{ $name }}
        {{- include "troupe.labels" . | nindent 8 }}
    spec:
      serviceAccountName: {{ $name }}
      {{- include "troupe.pod" . | nindent 6 }}
      containers:
        - name: provisioner
          image: {{ .Values.image | quote }}
          args: [provisioner, --host=0.0.0.0, --config=/etc/troupe/cluster.yaml]
          env:
            - name: TROUPE_CREDENTIALS
              value: /var/run/secrets/troupe/credentials.pem
          ports:
            - {name: provisioner, containerPort: 7400}
          readinessProbe:
            tcpSocket: {port: provisioner}
            periodSeconds: 5
          resources: {{ toJson .Values.provisioner.resources }}
          securityContext: {{- include "troupe.containerSecurity" . | nindent 12 }}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts: {{- include "troupe.mounts" . | nindent 12 }}
      volumes: {{- include "troupe.volumes" . | nindent 8 }}
