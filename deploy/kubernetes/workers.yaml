apiVersion: apps/v1
kind: Deployment
metadata:
  name: faro-worker
spec:
  replicas: 3
  selector:
    matchLabels: {app: faro, role: worker}
  template:
    metadata:
      labels: {app: faro, role: worker}
    spec:
      automountServiceAccountToken: false
      enableServiceLinks: false
      terminationGracePeriodSeconds: 45
      securityContext:
        runAsNonRoot: true
        runAsUser: 10001
        fsGroup: 10001
        seccompProfile: {type: RuntimeDefault}
      containers:
        - name: worker
          image: faro:0.1.0
          args:
            - worker
            - --coordinator=faro:7470
            - --listen=0.0.0.0:7471
            - --advertise=$(POD_IP)
            - --probes=0.0.0.0:7472
            - --slots=4
            # Times the slots, keep this below the memory limit, at which the whole worker is killed.
            - --task-memory-limit=896M
            - --scratch=/scratch
            - --token-file=/etc/faro/token
          env:
            - {name: TMPDIR, value: /tmp}
            - name: POD_IP
              valueFrom:
                fieldRef: {fieldPath: status.podIP}
          ports:
            - {name: shuffle, containerPort: 7471}
          resources:
            requests: {cpu: "4", memory: 4Gi, ephemeral-storage: 50Gi}
            limits: {cpu: "4", memory: 4Gi, ephemeral-storage: 52Gi}
          envFrom:
            - secretRef: {name: faro-s3, optional: true}
          # The kubelet's gRPC probes speak no TLS, so they have a port of their own.
          readinessProbe:
            grpc: {port: 7472}
          livenessProbe:
            grpc: {port: 7472, service: liveness}  # Also SERVING before the worker has joined.
            initialDelaySeconds: 10
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /etc/faro, readOnly: true}
            - {name: scratch, mountPath: /scratch}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: credentials
          secret: {secretName: faro, defaultMode: 0440}
        - name: scratch
          emptyDir: {sizeLimit: 50Gi}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
