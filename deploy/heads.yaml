apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: troupe-head
spec:
  replicas: 3 # The same as --heads.
  serviceName: troupe-head
  # No head is ready before the others have started.
  podManagementPolicy: Parallel
  selector:
    matchLabels:
      app: troupe-head
  template:
    metadata:
      labels:
        app: troupe-head # The same as --bootstrap.
    spec:
      serviceAccountName: troupe-head
      enableServiceLinks: false
      # A drain takes up to 60 s.
      terminationGracePeriodSeconds: 65
      securityContext:
        runAsNonRoot: true
        fsGroup: 10001
        fsGroupChangePolicy: OnRootMismatch
        seccompProfile: {type: RuntimeDefault}
      affinity:
        podAntiAffinity:
          preferredDuringSchedulingIgnoredDuringExecution:
            - weight: 100
              podAffinityTerm:
                topologyKey: kubernetes.io/hostname
                labelSelector:
                  matchLabels:
                    app: troupe-head
      containers:
        - name: head
          image: troupe:0.1.0
          args:
            - node
            - --head
            - --heads=3
            - --bootstrap=troupe-head
            - --name=$(POD_NAME)
            # `kubectl port-forward` comes in by loopback.
            - --host=0.0.0.0
            - --advertise-host=$(POD_IP)
            - --journal-url=$(JOURNAL_URL)
            - --state-dir=/var/lib/troupe/state
            - --config=/etc/troupe/cluster.yaml
            - --object-store-memory=256m
          env:
            - name: POD_NAME
              valueFrom:
                fieldRef: {fieldPath: metadata.name}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
            - name: JOURNAL_URL
              valueFrom:
                secretKeyRef: {name: troupe, key: journal-url}
            - name: TROUPE_JOURNAL_PASSWORD
              valueFrom:
                secretKeyRef: {name: troupe, key: journal-password}
            - name: TROUPE_CREDENTIALS
              value: /var/run/secrets/troupe/credentials.pem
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
          resources:
            requests: {cpu: "1", memory: 2Gi}
            limits: {memory: 2Gi}
          securityContext:
            allowPrivilegeEscalation: false
            capabilities: {drop: [ALL]}
          terminationMessagePolicy: FallbackToLogsOnError
          volumeMounts:
            - {name: state, mountPath: /var/lib/troupe}
            - {name: config, mountPath: /etc/troupe, readOnly: true}
            - {name: credentials, mountPath: /var/run/secrets/troupe, readOnly: true}
            - {name: shm, mountPath: /dev/shm}
      volumes:
        - name: config
          configMap: {name: troupe}
        - name: credentials
          secret:
            secretName: troupe
            defaultMode: 288 # 0440
            items:
              - {key: credentials.pem, path: credentials.pem}
        - name: shm
          emptyDir: {medium: Memory}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 5Gi}
---
# Two of the three heads must stay up.
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata:
  name: troupe-head
spec:
  maxUnavailable: 1
  selector:
    matchLabels:
      app: troupe-head
