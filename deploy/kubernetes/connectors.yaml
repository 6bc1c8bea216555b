# Runs a folder of Kafka Connect configs. Set the image, the brokers and the configs, and then:
#   kubectl create secret generic millrace --from-literal=admin-token=... --from-literal=db-password=...
#   kubectl apply -f connectors.yaml
apiVersion: v1
kind: ConfigMap
metadata:
  name: millrace-connectors
data:
  orders-to-s3.properties: |
    name=orders-to-s3
    connector.class=io.confluent.connect.s3.S3SinkConnector
    topics=orders
    s3.bucket.name=archive
    s3.region=eu-west-1
    format.class=io.confluent.connect.s3.format.parquet.ParquetFormat
    flush.size=100000
    rotate.schedule.interval.ms=600000
    timezone=UTC
  orders-to-postgres.properties: |
    name=orders-to-postgres
    connector.class=io.confluent.connect.jdbc.JdbcSinkConnector
    topics=orders
    connection.url=jdbc:postgresql://postgres:5432/shop
    connection.user=millrace
    connection.password=${directory:/etc/millrace/secrets:db-password}
    insert.mode=upsert
    pk.mode=record_value
    pk.fields=id
    auto.create=true
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: millrace
spec:
  # The replicas share each connector's partitions.
  replicas: 2
  selector:
    matchLabels:
      app.kubernetes.io/name: millrace
  template:
    metadata:
      labels:
        app.kubernetes.io/name: millrace
    spec:
      # Longer than --stop-timeout, so that open windows are written before the pod is killed.
      terminationGracePeriodSeconds: 60
      automountServiceAccountToken: false
      # Otherwise Kubernetes would add variables named MILLRACE_* for the Service below.
      enableServiceLinks: false
      securityContext:
        runAsNonRoot: true
        runAsUser: 1000
        fsGroup: 1000
        seccompProfile:
          type: RuntimeDefault
      containers:
        - name: millrace
          # Build it from the Dockerfile, and push it to a registry of your own.
          image: millrace:latest
          args:
            - run
            - /etc/millrace/connectors
            - --host=0.0.0.0
            - --port=8083
            - --start-timeout=5m
            - --stop-timeout=45s
          env:
            - name: MILLRACE_BROKERS
              value: kafka:9092
            - name: MILLRACE_ADMIN_TOKEN
              valueFrom:
                secretKeyRef:
                  name: millrace
                  key: admin-token
          ports:
            - name: admin
              containerPort: 8083
          startupProbe:
            httpGet:
              path: /health
              port: admin
            periodSeconds: 2
            failureThreshold: 150
          livenessProbe:
            httpGet:
              path: /health
              port: admin
            timeoutSeconds: 5
            failureThreshold: 6
          readinessProbe:
            httpGet:
              path: /ready
              port: admin
            timeoutSeconds: 5
          resources:
            requests:
              cpu: 500m
              memory: 512Mi
            # Each connector may buffer up to --memory, which is 128 MB by default.
            limits:
              memory: 1Gi
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities:
              drop: [ALL]
          volumeMounts:
            - name: connectors
              mountPath: /etc/millrace/connectors
              readOnly: true
            - name: secrets
              mountPath: /etc/millrace/secrets
              readOnly: true
            - name: data
              mountPath: /data
            - name: tmp
              mountPath: /tmp
      volumes:
        - name: connectors
          configMap:
            name: millrace-connectors
        - name: secrets
          secret:
            secretName: millrace
        # Connectors keep their positions in Kafka, so this holds only windows that have spilled to disk.
        - name: data
          emptyDir: {}
        - name: tmp
          emptyDir: {}
---
apiVersion: v1
kind: Service
metadata:
  name: millrace
spec:
  selector:
    app.kubernetes.io/name: millrace
  ports:
    - name: admin
      port: 8083
      targetPort: admin
