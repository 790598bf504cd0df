apiVersion: v1
kind: Service
metadata:
  name: faro
spec:
  selector: {app: faro, role: coordinator}
  ports:
    - {name: grpc, port: 7470}
---
apiVersion: apps/v1
kind: StatefulSet
metadata:
  name: faro-coordinator
spec:
  serviceName: faro
  replicas: 1 # There is only ever one.
  selector:
    matchLabels: {app: faro, role: coordinator}
  template:
    metadata:
      labels: {app: faro, role: coordinator}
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
        - name: coordinator
          image: faro:0.1.0
          args:
            - coordinator
            - --listen=0.0.0.0:7470
            - --probes=0.0.0.0:7472
            - --state=/var/lib/faro/state
            - --token-file=/etc/faro/token
          env:
            - {name: TMPDIR, value: /tmp}
          ports:
            - {name: grpc, containerPort: 7470}
          resources:
            requests: {cpu: 500m, memory: 1Gi}
            limits: {cpu: "2", memory: 1Gi}
          envFrom:
            - secretRef: {name: faro-s3, optional: true}
          # The kubelet's gRPC probes speak no TLS, so they have a port of their own.
          readinessProbe:
            grpc: {port: 7472}
          livenessProbe:
            grpc: {port: 7472}
            initialDelaySeconds: 10
            failureThreshold: 6
          securityContext:
            allowPrivilegeEscalation: false
            readOnlyRootFilesystem: true
            capabilities: {drop: [ALL]}
          volumeMounts:
            - {name: credentials, mountPath: /etc/faro, readOnly: true}
            - {name: state, mountPath: /var/lib/faro}
            - {name: tmp, mountPath: /tmp}
      volumes:
        - name: credentials
          secret: {secretName: faro, defaultMode: 0440}
        - name: tmp
          emptyDir: {sizeLimit: 1Gi}
  volumeClaimTemplates:
    - metadata:
        name: state
      spec:
        accessModes: [ReadWriteOnce]
        resources:
          requests: {storage: 20Gi}
