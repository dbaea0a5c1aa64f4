{{- $name := include "troupe.name" . -}}
# Where drivers and commands connect.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}
  labels:
    app: {{ $name }}
    {{- include "troupe.labels" . | nindent 4 }}
spec:
  selector:
    app: {{ $name }}-head
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
    - {name: management, port: 7401, targetPort: management}
---
# Gives each head a name of its own.
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-head
  labels: {{- include "troupe.labels" . | nindent 4 }}
spec:
  clusterIP: None
  selector:
    app: {{ $name }}-head
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
---
apiVersion: v1
kind: Service
metadata:
  name: {{ $name }}-provisioner
  labels: {{- include "troupe.labels" . | nindent 4 }}
spec:
  selector:
    app: {{ $name }}-provisioner
  ports:
    - {name: provisioner, port: 7400, targetPort: provisioner}
