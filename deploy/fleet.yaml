# Servers for matches, each with a world of its own. First make the secrets that they share:
#   kubectl create secret generic game-keys --from-file=ticket.key.pub --from-file=admin.token
apiVersion: agones.dev/v1
kind: Fleet
metadata:
  name: tandem
spec:
  replicas: 2
  template:
    spec:
      container: server
      ports:
        - name: game
          portPolicy: Dynamic
          containerPort: 7777
          protocol: UDP
      health:
        initialDelaySeconds: 5
        periodSeconds: 5
        failureThreshold: 3
      counters:
        players:
          count: 0
          capacity: 100
      template:
        spec:
          terminationGracePeriodSeconds: 40
          securityContext:
            fsGroup: 10001  # The server reads its secrets as a member of this group.
          containers:
            - name: server
              image: tandem-server
              env:
                - { name: TANDEM_MAX_CLIENTS, value: "100" }
                - { name: TANDEM_CLOSE_WHEN_EMPTY_SECONDS, value: "120" }
                - { name: TANDEM_DEFAULT_STORE, value: "" }  # A match is not saved.
                # With no TANDEM_KEY each server makes its own, so that a ticket opens one match only.
                - { name: TANDEM_TICKET_KEY, value: /keys/ticket.key.pub }
                - { name: TANDEM_ADMIN, value: "127.0.0.1:8081" }  # The sidecar has 8080.
                - { name: TANDEM_ADMIN_TOKEN, value: /keys/admin.token }
              resources:
                requests: { cpu: "1", memory: 256Mi }
              securityContext:
                allowPrivilegeEscalation: false
                readOnlyRootFilesystem: true
                runAsNonRoot: true
                capabilities: { drop: [ALL] }
              volumeMounts:
                - { name: keys, mountPath: /keys, readOnly: true }
          volumes:
            - { name: keys, secret: { secretName: game-keys, defaultMode: 288 } }  # 0440
