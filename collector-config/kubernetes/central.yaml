# One Seamline for many services. Not run on a cluster: see docs/deployment.md.
# Before you apply it, set the image and the exporter, and make the token:
#   kubectl create secret generic seamline --from-literal=token="$(openssl rand -hex 32)"

apiVersion: v1
kind: ConfigMap
metadata:
  name: seamline
data:
  seamline.yaml: |
    receivers:
      grpc: 0.0.0.0:4317
      http: 0.0.0.0:4318
      admin: 0.0.0.0:9464
      tokens:
        - ${SEAMLINE_TOKEN}
    # A folder inside the volume, which Seamline makes itself and so can keep private.
    data: /data/seamline
    exporters:
      - name: phoenix
        url: http://phoenix:6006
        signals: [traces]
    log:
      format: json
    shutdown:
      settle_seconds: 30
      drain_seconds: 15
---
apiVersion: v1
kind: Service
metadata:
  name: seamline
spec:
  selector:
    app.kubernetes.io/name: seamline
  # With one replica there is nowhere else to go. Let clients hear "retry later", not a refused connection.
  publishNotReadyAddresses: true
  ports:
    - {name: otlp-grpc, port: 4317, targetPort: otlp-grpc, appProtocol: grpc}
    - {name: otlp-http, port: 4318, targetPort: otlp-http, appProtocol: http}
---
apiVersion: apps/v1
# Unlike a Deployment, it stops the old pod before it starts the new one.
kind: StatefulSet
metadata:
  name: seamline
spec:
  serviceName: seamline
  # A second replica would see only part of each run.
  replicas: 1
  selector:
    matchLabels:
      app.kubernetes.io/name: seamline
  template:
    metadata:
      labels:
        app.kubernetes.io/name: seamline
      annotations:
        prometheus.io/scrape: "true"
        prometheus.io/port: "9464"
        prometheus.io/path: /metrics
    spec:
      # Longer than the two `shutdown` times together.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      enableServiceLinks: false
      securityContext:
        fsGroup: 10001
        # Otherwise each start would open the data files to the group.
        fsGroupChangePolicy: OnRootMismatch
      containers:
        - name: seamline
          # Built from collector-config/Dockerfile, and pushed where your cluster can pull it.
          image: localhost/seamline:dev
          command: [seamline, serve, --config, /etc/seamline/seamline.yaml]
          env:
            - name: SEAMLINE_TOKEN
              valueFrom:
                secretKeyRef: {name: seamline, key: token}
          ports:
            - {name: otlp-grpc, containerPort: 4317}
            - {name: otlp-http, containerPort: 4318}
            - {name: admin, containerPort: 9464}
          startupProbe:
            httpGet: {path: /healthz, port: admin}
            periodSeconds: 2
            failureThreshold: 60
          # Not /readyz: a restart does not empty a full journal.
          livenessProbe:
            httpGet: {path: /healthz, port: admin}
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet: {path: /readyz, port: admin}
            timeoutSeconds: 5
          resources:
            requests: {cpu: 500m, memory: 512Mi}
            limits: {memory: 1Gi}
          securityContext:
            runAsNonRoot: true
            runAsUser: 10001
            runAsGroup: 10001
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
            seccompProfile: {type: RuntimeDefault}
          volumeMounts:
            - {name: config, mountPath: /etc/seamline, readOnly: true}
            - {name: data, mountPath: /data}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: config
          configMap: {name: seamline}
        - name: tmp
          emptyDir: {sizeLimit: 256Mi}
  volumeClaimTemplates:
    - metadata:
        name: data
      spec:
        # Use block storage: SQLite's write-ahead log does not work on a network file system.
        accessModes: [ReadWriteOnce]
        resources:
          # The journal, the refused requests, the record and its receipts take 5 GiB at their default caps.
          requests: {storage: 10Gi}
