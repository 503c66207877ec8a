directory: [.]
framework: [cloudformation, terraform]
skip-path: [tests]
skip-download: true
quiet: true
compact: true

# These hold for both templates. An exception for one resource is beside that resource.
skip-check:
  # Left to parameters.
  - CKV_AWS_73 # X-Ray is `Tracing`. It is off by default, as a trace holds a calendar feed's secret path.
  - CKV_AWS_76 # Access logs are `AccessLogs`. They are off by default, as they need a setting for the whole account.
  - CKV_AWS_117 # A VPC is `SubnetIds`. `card` calls no upstream, so it never joins one.
  - CKV_AWS_338 # Log retention is `LogRetentionDays`. The lasting record is the ledger.
  - CKV2_AWS_77 # The web ACL is `WebAclArn`, and its rules are its owner's. There is no Java here.

  # Encrypted at rest with AWS's keys. A customer key for each would be billed while idle.
  - CKV_AWS_27 # The queues use SQS's own encryption, and hold only the ids of jobs.
  - CKV_AWS_119 # The secrets in the tables are sealed with the stack's own key.
  - CKV_AWS_145 # The archive holds only checkpoints, which are public.
  - CKV_AWS_158 # Logs hold no header, query or body.
  - CKV_AWS_173 # The environment holds names and URLs, and no secret.

  # The API.
  - CKV_AWS_120 # No cache: answers differ by caller, and a revoked key must fail at once.
  - CKV_AWS_225 # The same, for each method.
  - CKV2_AWS_4 # No execution logs: they hold paths, and a calendar feed's path is a secret.
  - CKV2_AWS_51 # A client certificate is for HTTP backends. Lambda checks the gateway through IAM.

  # The functions.
  - CKV_AWS_116 # Only the schedules call asynchronously, and the next run makes up for one. Jobs have their own queue.
  - CKV_AWS_272 # Whoever deploys builds the zips, so there is no publisher's signature to check.

  # The archive, which is the only bucket.
  - CKV_AWS_18 # No access logs: its objects are public knowledge, and locked against change.
  - CKV_AWS_144 # No replica: it is itself the second copy.
  - CKV2_AWS_61 # No lifecycle: a checkpoint is small, and worth more with age.
  - CKV2_AWS_62 # No notifications: nothing acts on a new checkpoint.
