# Where drivers and commands connect: troupe:7400.
apiVersion: v1
kind: Service
metadata:
  name: troupe
spec:
  selector:
    app: troupe-head
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
    - {name: management, port: 7401, targetPort: management}
---
# Gives each head a name of its own, such as troupe-head-0.troupe-head.
apiVersion: v1
kind: Service
metadata:
  name: troupe-head
spec:
  clusterIP: None
  selector:
    app: troupe-head
  ports:
    - {name: grpc, port: 7400, targetPort: grpc}
