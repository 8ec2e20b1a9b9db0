# One shard of the suite for each pod of an indexed Job. The image holds journey and the project.
# When the Job has ended, merge from the volume: journey report /shared/shards/*.json
apiVersion: batch/v1
kind: Job
metadata:
  name: journey
spec:
  completionMode: Indexed
  completions: 4
  parallelism: 4
  backoffLimitPerIndex: 0 # a red shard is a result: it is not tried again, and the others go on
  template:
    spec:
      restartPolicy: Never
      containers:
        - name: journey
          image: my-project-tests
          workingDir: /project
          command: [sh, -c]
          args:
            - exec journey matrix --shard auto --cache /shared/cache --out "/shared/shards/$JOB_COMPLETION_INDEX.json"
          env:
            # Kubernetes gives the index and not the count. Keep this equal to completions.
            - { name: JOB_COMPLETION_COUNT, value: "4" }
          volumeMounts:
            - { name: shared, mountPath: /shared }
      volumes:
        - name: shared
          persistentVolumeClaim: { claimName: journey-shared }
