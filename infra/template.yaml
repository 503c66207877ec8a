AWSTemplateFormatVersion: "2010-09-09"
Transform: AWS::Serverless-2016-10-31
Description: Postern, the door where other people's AI agents meet yours.

Parameters:
  Architecture:
    Type: String
    AllowedValues: [x86_64, arm64]
    Default: x86_64
    Description: What the zips were built for.
  DomainName:
    Type: String
    AllowedPattern: ^([a-z0-9-]+(\.[a-z0-9-]+)+)?$
    Default: ""
    Description: A custom domain for the API. It sets the public URL.
  CertificateArn:
    Type: String
    Default: ""
    Description: The domain's ACM certificate, in this Region.
  HostedZoneId:
    Type: String
    Default: ""
    Description: The Route 53 zone that gets the domain's record. Empty if you make the record.
  PublicUrl:
    Type: String
    AllowedPattern: ^(https://[^\s?#]+)?$
    Default: ""
    Description: The URL that cards advertise, if you put something of your own in front of the API.
  DefaultAgent:
    Type: String
    AllowedPattern: ^([a-z0-9][a-z0-9_-]{0,63})?$
    Default: ""
    Description: The agent whose card is served at /.well-known/agent-card.json.
  Model:
    Type: String
    AllowedPattern: ^((bedrock|openai):\S+)?$
    Default: ""
    Description: bedrock:MODEL_ID or openai:NAME. Empty for no model.
  ModelUrl:
    Type: String
    Default: ""
    Description: For an openai model, the endpoint, ending in /v1.
  ModelSecret:
    Type: String
    Default: ""
    Description: For an openai model, the name of the stored secret that holds its API key.
  ModelMaxTokens:
    Type: String
    AllowedPattern: ^(0|[1-9][0-9]{0,5})?$
    Default: ""
    Description: The most tokens in any reply of the model. Empty or 0 for 1,024, and 512 in a debate.
  ModelTimeoutMs:
    Type: String
    AllowedPattern: ^([1-9][0-9]{0,5})?$
    Default: ""
    Description: How long any question to the model may take. Empty for 10000, and 60000 in a debate.
  EgressAllow:
    Type: String
    Default: ""
    Description: Private ranges that callers' webhooks may be in, as in 10.0.0.0/16. Empty for none.
  UpstreamArns:
    Type: CommaDelimitedList
    AllowedPattern: ^(arn:aws[a-z-]*:(execute-api|lambda):[a-z0-9-]+:[0-9]{12}:[!-~]+)?$
    Default: ""
    Description: The API Gateway routes and Lambda function URLs that an `aws` credential may call. Empty for none.
  Issuer:
    Type: String
    AllowedPattern: ^(https://[^\s?#]+)?$
    Default: ""
    Description: Your own OIDC issuer, such as Clerk. Empty makes a Cognito user pool.
  Audience:
    Type: String
    Default: ""
    Description: For your own issuer, the client ids or origins whose tokens are taken. Sign-in uses the first.
  RequireMfa:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Make everyone in the Cognito user pool set up an authenticator app, and use it to sign in.
  SigningKeyArn:
    Type: String
    Default: ""
    Description: A KMS P-256 key of your own to sign with. The stack's first key stays in the JWKS.
  OtherSigningKeyArns:
    Type: String
    Default: ""
    Description: More keys for the JWKS, parted by commas. List the next key before it signs, and each retired one.
  ArchiveDays:
    Type: Number
    MinValue: 0
    Default: 0
    Description: For so long an S3 bucket with Object Lock keeps each checkpoint. 0 for no bucket.
  ThrottleRate:
    Type: Number
    MinValue: 1
    Default: 100
    Description: Requests a second that each route takes, from all callers together.
  ThrottleBurst:
    Type: Number
    MinValue: 1
    Default: 200
    Description: Requests that each route takes in a burst.
  ReservedConcurrency:
    Type: String
    AllowedPattern: ^([2-9]|[1-9][0-9]{1,2}|1000)?$
    Default: ""
    Description: Instances reserved for each function, which is also the most that it gets. 2 to 1000, or empty.
  WorkerConcurrency:
    Type: Number
    MinValue: 2
    MaxValue: 1000
    Default: 5
    Description: The most instances of the worker that the job queue runs. ReservedConcurrency replaces it, if set.
  MaxStreams:
    Type: String
    AllowedPattern: ^[1-9][0-9]{0,5}$
    Default: "100"
    Description: The most SSE streams open in the whole deployment. Each holds a Lambda invocation.
  WebAclArn:
    Type: String
    Default: ""
    Description: A regional WAF web ACL to put in front of the API.
  SubnetIds:
    Type: CommaDelimitedList
    Default: ""
    Description: Private subnets for the functions that call out. They need a route to AWS's APIs. Empty for no VPC.
  SecurityGroupIds:
    Type: CommaDelimitedList
    Default: ""
    Description: The functions' security groups in those subnets.
  LogRetentionDays:
    Type: Number
    AllowedValues: [7, 14, 30, 90, 180, 365]
    Default: 30
    Description: How long logs are kept.
  AccessLogs:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Log each request at the gateway. API Gateway must have a CloudWatch role in this account and Region.
  SetApiLogRole:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Give API Gateway that role. It replaces any other for all the Region's APIs, and outlives the stack.
  Tracing:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Send traces to X-Ray. A trace holds the request's path, and a calendar feed's path is a secret.
  DetailedMetrics:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "false"
    Description: Publish metrics for each agent and each tool. CloudWatch bills for every one that is in use.
  CreateDashboard:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
    Description: Make a CloudWatch dashboard. It is the largest line of an idle stack's bill.
  StorageFormat:
    Type: String
    AllowedValues: ["1", "2"]
    Default: "2"
    Description: The layout that is written. Upgrade from 0.1.0 with 1, which that version can read, and then set 2.
  AlarmEmail:
    Type: String
    Default: ""
    Description: An address to subscribe to the alarms' topic.
  InboxAlarmSeconds:
    Type: Number
    MinValue: 1
    Default: 172800
    Description: How long an inbox item may wait before its alarm.
  DeletionProtection:
    Type: String
    AllowedValues: ["true", "false"]
    Default: "true"
    Description: Refuse to delete the tables, the keys and the user pool, even once the stack is gone.

Rules:
  DomainHasCertificate:
    RuleCondition: !Not [!Equals [!Ref DomainName, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref CertificateArn, ""]]
        AssertDescription: DomainName needs CertificateArn.
  ZoneHasDomain:
    RuleCondition: !Not [!Equals [!Ref HostedZoneId, ""]]
    Assertions:
      - Assert: !Not [!Equals [!Ref DomainName, ""]]
        AssertDescription: HostedZoneId needs DomainName.

Conditions:
  HasOwnSigningKey: !Not [!Equals [!Ref SigningKeyArn, ""]]
  HasOtherSigningKeys: !Not [!Equals [!Ref OtherSigningKeyArns, ""]]
  HasArchive: !Not [!Equals [!Ref ArchiveDays, "0"]]
  UsesCognito: !Equals [!Ref Issuer, ""]
  RequiresMfa: !Equals [!Ref RequireMfa, "true"]
  HasPublicUrl: !Not [!Equals [!Ref PublicUrl, ""]]
  UsesBedrock: !Equals [!Select [0, !Split [":", !Ref Model]], bedrock]
  HasUpstreamArns: !Not [!Equals [!Join ["", !Ref UpstreamArns], ""]]
  HasDomain: !Not [!Equals [!Ref DomainName, ""]]
  HasDnsRecord: !And [!Condition HasDomain, !Not [!Equals [!Ref HostedZoneId, ""]]]
  ReservesConcurrency: !Not [!Equals [!Ref ReservedConcurrency, ""]]
  HasWebAcl: !Not [!Equals [!Ref WebAclArn, ""]]
  UsesVpc: !Not [!Equals [!Join ["", !Ref SubnetIds], ""]]
  HasDashboard: !Equals [!Ref CreateDashboard, "true"]
  LogsAccess: !Equals [!Ref AccessLogs, "true"]
  SetsApiLogRole: !Equals [!Ref SetApiLogRole, "true"]
  Traces: !Equals [!Ref Tracing, "true"]
  HasAlarmEmail: !Not [!Equals [!Ref AlarmEmail, ""]]
  IsProtected: !Equals [!Ref DeletionProtection, "true"]

Globals:
  Function:
    Runtime: provided.al2023
    Handler: bootstrap
    Architectures: [!Ref Architecture]
    MemorySize: 512
    Timeout: 28
    ReservedConcurrentExecutions: !If [ReservesConcurrency, !Ref ReservedConcurrency, !Ref AWS::NoValue]
    Tracing: !If [Traces, Active, PassThrough]
    Environment:
      Variables:
        POSTERN_PUBLIC_URL: !If
          - HasPublicUrl
          - !Ref PublicUrl
          - !If
            - HasDomain
            - !Sub https://${DomainName}
            - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
        POSTERN_STATE_TABLE: !Ref StateTable
        POSTERN_LEDGER_TABLE: !Ref LedgerTable
        POSTERN_STORAGE_FORMAT: !Ref StorageFormat
        POSTERN_SIGNING_KEY: !If [HasOwnSigningKey, !Ref SigningKeyArn, !GetAtt SigningKey.Arn]
        POSTERN_OTHER_SIGNING_KEYS: !Sub ${SigningKey.Arn},${OtherSigningKeyArns}
        POSTERN_METRICS: !Ref AWS::StackName
        POSTERN_DETAILED_METRICS: !Ref DetailedMetrics
        POSTERN_SEALING_KEY: !GetAtt SealingKey.Arn
        POSTERN_DEFAULT_AGENT: !Ref DefaultAgent
        POSTERN_MODEL: !Ref Model
        POSTERN_MODEL_URL: !Ref ModelUrl
        POSTERN_MODEL_SECRET: !Ref ModelSecret
        POSTERN_MODEL_MAX_TOKENS: !Ref ModelMaxTokens
        POSTERN_MODEL_TIMEOUT_MS: !Ref ModelTimeoutMs
        POSTERN_EGRESS_ALLOW: !Ref EgressAllow
        POSTERN_ISSUER: !If [UsesCognito, !GetAtt UserPool.ProviderURL, !Ref Issuer]
        POSTERN_AUDIENCE: !If [UsesCognito, !Ref UserPoolClient, !Ref Audience]
        POSTERN_USER_POOL: !If [UsesCognito, !Ref UserPool, ""]

Resources:
  # The functions need the API's URL, so the API cannot refer to them, as `Events` would make it.
  # It names them instead.
  Api:
    Type: AWS::Serverless::Api
    Properties:
      Name: !Ref AWS::StackName
      StageName: live
      OpenApiVersion: 3.0.1
      EndpointConfiguration: { Type: REGIONAL }
      TracingEnabled: !If [Traces, true, false]
      MethodSettings:
        - ResourcePath: /*
          HttpMethod: "*"
          ThrottlingRateLimit: !Ref ThrottleRate
          ThrottlingBurstLimit: !Ref ThrottleBurst
      AccessLogSetting: !If
        - LogsAccess
        - DestinationArn: !Sub arn:${AWS::Partition}:logs:${AWS::Region}:${AWS::AccountId}:log-group:${ApiLogs}
          # The route's pattern and never the path: a calendar feed's path is a secret.
          Format: >-
            {"at": "$context.requestTimeEpoch", "id": "$context.requestId", "ip": "$context.identity.sourceIp",
            "method": "$context.httpMethod", "route": "$context.resourcePath", "status": "$context.status",
            "ms": "$context.responseLatency", "error": "$context.error.responseType",
            "integrationStatus": "$context.integration.status"}
        - !Ref AWS::NoValue
      GatewayResponses:
        # This is how API Gateway reports a route that it does not have.
        MISSING_AUTHENTICATION_TOKEN:
          StatusCode: "404"
          ResponseTemplates:
            application/json: '{"success":false,"error":"no such route","code":"NOT_FOUND"}'
        REQUEST_TOO_LARGE:
          ResponseTemplates:
            application/json: '{"success":false,"error":"the body has more than 1048576 bytes; send less","code":"TOO_LARGE"}'
        THROTTLED:
          ResponseParameters:
            Headers: { Retry-After: "'1'" }
          ResponseTemplates:
            application/json: '{"success":false,"error":"too many requests; wait a second","code":"RATE_LIMITED"}'
        DEFAULT_5XX:
          StatusCode: "503"
          ResponseTemplates:
            application/json: '{"success":false,"error":"Postern cannot answer just now; send the same request again","code":"UNAVAILABLE"}'
      DefinitionBody:
        openapi: 3.0.1
        info:
          title: !Ref AWS::StackName
          version: "1"
        # Every path takes any method, so that its function answers `HEAD`, and gives a wrong method its 405.
        paths:
          /.well-known/agent-card.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /.well-known/agent.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /a2a/.well-known/jwks.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /a2a/directory:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /a2a/p/{agent}/.well-known/agent-card.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /a2a/p/{agent}/.well-known/agent.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /api/a2a/v1/card/{agent}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-card/invocations
          /a2a/p/{agent}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 300000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-message/response-streaming-invocations
          /a2a/p/{agent}/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 300000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-message/response-streaming-invocations
          /a2a/v1/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 300000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-message/response-streaming-invocations
          /mcp/p/{agent}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-mcp/invocations
          /api/a2a/v1/represent:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-represent/invocations
          /api/a2a/v1/represent/{session}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-represent/invocations
          /.well-known/oauth-authorization-server:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-oauth/invocations
          /.well-known/oauth-protected-resource/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-oauth/invocations
          /oauth/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-oauth/invocations
          /api/a2a/auction:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/auction/{task}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/tasks:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/tasks/{task}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/v1/proposals:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/v1/proposals/{proposal}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-auction/response-streaming-invocations
          /api/a2a/messages:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-debate/response-streaming-invocations
          /api/a2a/debates:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-debate/response-streaming-invocations
          /api/a2a/debates/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                responseTransferMode: STREAM
                timeoutInMillis: 130000
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2021-11-15/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-debate/response-streaming-invocations
          /api/owner/v1/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /api/a2a/v1/links:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /api/a2a/v1/page:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /dashboard/a2a:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /dashboard/a2a/{proxy+}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /api/a2a/v1/proofs/{session}:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /api/a2a/v1/checkpoint:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /openapi.json:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations
          /healthz:
            x-amazon-apigateway-any-method:
              x-amazon-apigateway-integration:
                type: aws_proxy
                httpMethod: POST
                uri: !Sub arn:${AWS::Partition}:apigateway:${AWS::Region}:lambda:path/2015-03-31/functions/arn:${AWS::Partition}:lambda:${AWS::Region}:${AWS::AccountId}:function:${AWS::StackName}-owner/invocations

  ApiLogs:
    Type: AWS::Logs::LogGroup
    Condition: LogsAccess
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Metadata:
      # The stage must wait for the account's role, and `DependsOn` takes no condition.
      After: !If [SetsApiLogRole, !Ref ApiLogAccount, ""]
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # One setting for all the APIs of an account and Region. It is retained, or deleting this stack would stop the
  # logs of the others.
  ApiLogAccount:
    Type: AWS::ApiGateway::Account
    Condition: SetsApiLogRole
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      CloudWatchRoleArn: !GetAtt ApiLogRole.Arn

  ApiLogRole:
    Type: AWS::IAM::Role
    Condition: SetsApiLogRole
    DeletionPolicy: Retain
    UpdateReplacePolicy: Retain
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: apigateway.amazonaws.com }
            Action: sts:AssumeRole
      ManagedPolicyArns:
        - !Sub arn:${AWS::Partition}:iam::aws:policy/service-role/AmazonAPIGatewayPushToCloudWatchLogs

  ApiWebAcl:
    Type: AWS::WAFv2::WebACLAssociation
    Condition: HasWebAcl
    Properties:
      WebACLArn: !Ref WebAclArn
      ResourceArn: !Sub
        - arn:${AWS::Partition}:apigateway:${AWS::Region}::/restapis/${Api}/stages/${Stage}
        - Stage: !Ref Api.Stage

  Domain:
    Type: AWS::ApiGateway::DomainName
    Condition: HasDomain
    Properties:
      DomainName: !Ref DomainName
      RegionalCertificateArn: !Ref CertificateArn
      # An edge-optimised domain would end an idle stream after 30 seconds.
      EndpointConfiguration: { Types: [REGIONAL] }
      SecurityPolicy: TLS_1_2

  DomainMapping:
    Type: AWS::ApiGateway::BasePathMapping
    Condition: HasDomain
    Properties:
      DomainName: !Ref Domain
      RestApiId: !Ref Api
      Stage: !Ref Api.Stage

  DomainRecord:
    Type: AWS::Route53::RecordSet
    Condition: HasDnsRecord
    Properties:
      HostedZoneId: !Ref HostedZoneId
      Name: !Ref DomainName
      Type: A
      AliasTarget:
        DNSName: !GetAtt Domain.RegionalDomainName
        HostedZoneId: !GetAtt Domain.RegionalHostedZoneId

  StateTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-state
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !If [IsProtected, true, false]
      AttributeDefinitions:
        - { AttributeName: by_agent, AttributeType: S }
        - { AttributeName: by_contact, AttributeType: S }
        - { AttributeName: by_context, AttributeType: S }
        - { AttributeName: by_due, AttributeType: S }
        - { AttributeName: by_flow, AttributeType: S }
        - { AttributeName: by_state, AttributeType: S }
        - { AttributeName: due, AttributeType: S }
        - { AttributeName: listed, AttributeType: S }
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      GlobalSecondaryIndexes:
        - IndexName: by_contact
          KeySchema:
            - { AttributeName: by_contact, KeyType: HASH }
            - { AttributeName: listed, KeyType: RANGE }
          Projection: { ProjectionType: INCLUDE, NonKeyAttributes: [expires] }
        - IndexName: by_state
          KeySchema:
            - { AttributeName: by_state, KeyType: HASH }
            - { AttributeName: listed, KeyType: RANGE }
          Projection: { ProjectionType: INCLUDE, NonKeyAttributes: [expires] }
        - IndexName: by_context
          KeySchema:
            - { AttributeName: by_context, KeyType: HASH }
            - { AttributeName: listed, KeyType: RANGE }
          Projection: { ProjectionType: INCLUDE, NonKeyAttributes: [expires, by_state] }
        - IndexName: by_agent
          KeySchema:
            - { AttributeName: by_agent, KeyType: HASH }
            - { AttributeName: listed, KeyType: RANGE }
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: by_flow
          KeySchema:
            - { AttributeName: by_flow, KeyType: HASH }
            - { AttributeName: listed, KeyType: RANGE }
          Projection: { ProjectionType: KEYS_ONLY }
        - IndexName: by_due
          KeySchema:
            - { AttributeName: by_due, KeyType: HASH }
            - { AttributeName: due, KeyType: RANGE }
          Projection: { ProjectionType: KEYS_ONLY }
      StreamSpecification: { StreamViewType: KEYS_ONLY }
      TimeToLiveSpecification: { AttributeName: expires, Enabled: true }
      Tags:
        # `postern bootstrap` finds the table by the stack's name, and the URL here.
        - Key: postern:url
          Value: !If
            - HasPublicUrl
            - !Ref PublicUrl
            - !If
              - HasDomain
              - !Sub https://${DomainName}
              - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live

  LedgerTable:
    Type: AWS::DynamoDB::Table
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      TableName: !Sub ${AWS::StackName}-ledger
      BillingMode: PAY_PER_REQUEST
      DeletionProtectionEnabled: !If [IsProtected, true, false]
      AttributeDefinitions:
        - { AttributeName: by_time, AttributeType: S }
        - { AttributeName: dated, AttributeType: S }
        - { AttributeName: pk, AttributeType: S }
        - { AttributeName: sk, AttributeType: S }
      KeySchema:
        - { AttributeName: pk, KeyType: HASH }
        - { AttributeName: sk, KeyType: RANGE }
      PointInTimeRecoverySpecification: { PointInTimeRecoveryEnabled: true }
      GlobalSecondaryIndexes:
        - IndexName: by_time
          KeySchema:
            - { AttributeName: by_time, KeyType: HASH }
            - { AttributeName: dated, KeyType: RANGE }
          Projection: { ProjectionType: INCLUDE, NonKeyAttributes: [entry_hash] }

  # Kept with the tables: without it, no receipt already given could be verified.
  SigningKey:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Signs the cards, receipts and checkpoints of ${AWS::StackName}.
      KeySpec: ECC_NIST_P256
      KeyUsage: SIGN_VERIFY
      # KMS has no switch for deletion protection, so the key's policy does it.
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root" }
            Action: kms:*
            Resource: "*"
          - !If
            - IsProtected
            - { Effect: Deny, Principal: "*", Action: kms:ScheduleKeyDeletion, Resource: "*" }
            - !Ref AWS::NoValue

  SealingKey:
    Type: AWS::KMS::Key
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      Description: !Sub Seals the secrets of ${AWS::StackName}.
      EnableKeyRotation: true
      KeyPolicy:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { AWS: !Sub "arn:${AWS::Partition}:iam::${AWS::AccountId}:root" }
            Action: kms:*
            Resource: "*"
          - !If
            - IsProtected
            - { Effect: Deny, Principal: "*", Action: kms:ScheduleKeyDeletion, Resource: "*" }
            - !Ref AWS::NoValue

  OutboundPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Open the secrets for APIs and the model, and ask Bedrock.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: kms:Decrypt
            Resource: !GetAtt SealingKey.Arn
          # An inference profile calls its model in several Regions, under another id than its own.
          - !If
            - UsesBedrock
            - Effect: Allow
              Action: bedrock:InvokeModel
              Resource:
                - !Sub arn:${AWS::Partition}:bedrock:*::foundation-model/*
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:inference-profile/*
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:application-inference-profile/*
                - !Sub arn:${AWS::Partition}:bedrock:${AWS::Region}:${AWS::AccountId}:project/default
            - !Ref AWS::NoValue

  UpstreamsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Condition: HasUpstreamArns
    Properties:
      Description: Call the tools, backends and peers that take an `aws` credential.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          # Each action applies only to the ARNs of its own service.
          - Effect: Allow
            Action: [execute-api:Invoke, lambda:InvokeFunctionUrl]
            Resource: !Ref UpstreamArns
          # A function URL needs this too. The condition keeps it from Lambda's own Invoke, which takes any event.
          - Effect: Allow
            Action: lambda:InvokeFunction
            Resource: !Ref UpstreamArns
            Condition:
              Bool: { lambda:InvokedViaFunctionUrl: "true" }

  GatesPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Identify a caller and count the request.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:BatchGetItem]
            Resource: !GetAtt StateTable.Arn
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["contact#*"]

  SessionsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Commit a turn. The ledger has no update or delete.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:Query
            Resource: !GetAtt StateTable.Arn
          - Effect: Allow
            Action: [dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys:
                  [session#*, replay#*, contact#*, inbox#*, dates#*, knocks#*, chunk#*, waiting#*, job#*, unsealed#*]
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:Query, dynamodb:PutItem]
            Resource: !GetAtt LedgerTable.Arn
          - Effect: Allow
            Action: kms:Sign
            Resource: !If [HasOwnSigningKey, !Ref SigningKeyArn, !GetAtt SigningKey.Arn]

  SubjectsPolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Make a contact for the subject of an outside issuer's token, when it is first seen.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:PutItem
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["contacts#*", "subjects#*", "unsealed#*"]

  CardFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-card
      Description: Signed Agent Cards and the JWKS.
      CodeUri: ../dist/card.zip
      LoggingConfig: { LogGroup: !Ref CardLogs }
      Policies:
        - !Ref GatesPolicy
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["signature#*"]
            # The directory.
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["agents"]
            - Effect: Allow
              Action: [kms:Sign, kms:GetPublicKey]
              Resource: !If [HasOwnSigningKey, !Ref SigningKeyArn, !GetAtt SigningKey.Arn]
            - Effect: Allow
              Action: kms:GetPublicKey
              Resource: !If
                - HasOtherSigningKeys
                - !Split [",", !Sub "${SigningKey.Arn},${OtherSigningKeyArns}"]
                - !GetAtt SigningKey.Arn

  CardLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  CardPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref CardFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  MessageFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-message
      Description: A2A messages and tasks.
      CodeUri: ../dist/message.zip
      Timeout: 290
      LoggingConfig: { LogGroup: !Ref MessageLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Environment:
        Variables:
          POSTERN_MAX_STREAMS: !Ref MaxStreams
      Policies:
        - !Ref GatesPolicy
        - !Ref SubjectsPolicy
        - !Ref SessionsPolicy
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]
        - Statement:
            # A knock makes a contact and a key.
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["session#*", "inbox#*", "knocks#*", "contacts#*", "keys#*", "job#*", "unsealed#*"]
            # The extended card.
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["signature#*"]
            - Effect: Allow
              Action: dynamodb:Query
              Resource:
                - !Sub ${StateTable.Arn}/index/by_context
                - !Sub ${StateTable.Arn}/index/by_state
            # The secrets of push configs.
            - Effect: Allow
              Action: kms:Encrypt
              Resource: !GetAtt SealingKey.Arn
              Condition:
                ForAllValues:StringEquals:
                  kms:EncryptionContextKeys: ["postern:contact"]

  MessageLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  MessagePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref MessageFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  McpFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-mcp
      Description: The MCP gateway.
      CodeUri: ../dist/mcp.zip
      LoggingConfig: { LogGroup: !Ref McpLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref GatesPolicy
        - !Ref SubjectsPolicy
        - !Ref SessionsPolicy
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]

  McpLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  McpPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref McpFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  RepresentFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-represent
      Description: Proposals, screened against the owner's bar.
      CodeUri: ../dist/represent.zip
      LoggingConfig: { LogGroup: !Ref RepresentLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref GatesPolicy
        - !Ref SessionsPolicy
        - !Ref OutboundPolicy

  RepresentLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  RepresentPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref RepresentFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  OauthFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-oauth
      Description: OAuth sign-in for callers' assistants.
      CodeUri: ../dist/oauth.zip
      LoggingConfig: { LogGroup: !Ref OauthLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref GatesPolicy
        - Statement:
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !GetAtt StateTable.Arn
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys:
                    - grants#*
                    - token#*
                    - client#*
                    - invite#*
                    - subjects#*
                    - contacts#*
                    - session#*
                    - inbox#*
                    - knocks#*
                    - waiting#*
                    - chunk#*
                    - job#*
                    - unsealed#*
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:PutItem]
              Resource: !GetAtt LedgerTable.Arn

  OauthLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  OauthPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OauthFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  PeoplePolicy:
    Type: AWS::IAM::ManagedPolicy
    Properties:
      Description: Count a signed-in person's request, and put it on the ledger.
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Action: dynamodb:GetItem
            Resource: !GetAtt StateTable.Arn
          - Effect: Allow
            Action: dynamodb:UpdateItem
            Resource: !GetAtt StateTable.Arn
            Condition:
              ForAllValues:StringLike:
                dynamodb:LeadingKeys: ["user#*"]
          - Effect: Allow
            Action: [dynamodb:GetItem, dynamodb:PutItem]
            Resource: !GetAtt LedgerTable.Arn

  AuctionFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-auction
      Description: Sealed-bid auctions, delegation and proposals out.
      CodeUri: ../dist/auction.zip
      Timeout: 120
      LoggingConfig: { LogGroup: !Ref AuctionLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref PeoplePolicy
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]
        - Statement:
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem]
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["assignment#*", "replay#*", "job#*", "chunk#*", "unsealed#*"]
            # A person's lists.
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub ${StateTable.Arn}/index/by_agent
            - Effect: Allow
              Action: dynamodb:BatchGetItem
              Resource: [!GetAtt StateTable.Arn, !GetAtt LedgerTable.Arn]

  AuctionLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  AuctionPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref AuctionFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  DebateFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-debate
      Description: Debates, one turn a call.
      CodeUri: ../dist/debate.zip
      Timeout: 120
      LoggingConfig: { LogGroup: !Ref DebateLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref PeoplePolicy
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]
        - Statement:
            - Effect: Allow
              Action: dynamodb:PutItem
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["debate#*", "decision#*", "job#*", "chunk#*", "unsealed#*"]
            # A person's list of debates.
            - Effect: Allow
              Action: dynamodb:Query
              Resource: !Sub ${StateTable.Arn}/index/by_agent
            - Effect: Allow
              Action: dynamodb:BatchGetItem
              Resource: !GetAtt StateTable.Arn

  DebateLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  DebatePermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref DebateFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  UserPool:
    Type: AWS::Cognito::UserPool
    Condition: UsesCognito
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      DeletionProtection: !If [IsProtected, ACTIVE, INACTIVE]
      AdminCreateUserConfig: { AllowAdminCreateUserOnly: true }
      UsernameAttributes: [email]
      UsernameConfiguration: { CaseSensitive: false }
      AutoVerifiedAttributes: [email]
      # An agent's `owners` goes by address, so a new one counts only once it is proved.
      UserAttributeUpdateSettings: { AttributesRequireVerificationBeforeUpdate: [email] }
      # The other type has another URL. Postern knows a person by issuer and subject, so the URL must never change.
      IssuerConfiguration: { Type: ORIGINAL }
      # Cognito's sign-in page offers to set up TOTP only when MFA is required.
      MfaConfiguration: !If [RequiresMfa, "ON", OPTIONAL]
      EnabledMfas: [SOFTWARE_TOKEN_MFA]
      Policies:
        PasswordPolicy: { MinimumLength: 12 }

  UserPoolDomain:
    Type: AWS::Cognito::UserPoolDomain
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      Domain: !Sub postern-${Api}

  UserPoolClient:
    Type: AWS::Cognito::UserPoolClient
    Condition: UsesCognito
    Properties:
      UserPoolId: !Ref UserPool
      GenerateSecret: false
      SupportedIdentityProviders: [COGNITO]
      AllowedOAuthFlowsUserPoolClient: true
      AllowedOAuthFlows: [code]
      AllowedOAuthScopes: [openid, email]
      ExplicitAuthFlows: [ALLOW_USER_SRP_AUTH, ALLOW_REFRESH_TOKEN_AUTH]
      PreventUserExistenceErrors: ENABLED
      # Signing out revokes the refresh token, and comes back to the console through Cognito's `/logout`.
      EnableTokenRevocation: true
      LogoutURLs:
        - !If
          - HasPublicUrl
          - !Sub ${PublicUrl}/dashboard/a2a
          - !If
            - HasDomain
            - !Sub https://${DomainName}/dashboard/a2a
            - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/dashboard/a2a
      CallbackURLs:
        - http://localhost:7879/callback
        - http://localhost:7880/callback
        - http://localhost:7881/callback
        - !If
          - HasPublicUrl
          - !Sub ${PublicUrl}/dashboard/a2a/callback
          - !If
            - HasDomain
            - !Sub https://${DomainName}/dashboard/a2a/callback
            - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live/dashboard/a2a/callback

  OwnerFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-owner
      Description: Config, keys, the inbox and the ledger's export.
      CodeUri: ../dist/owner.zip
      LoggingConfig: { LogGroup: !Ref OwnerLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      Policies:
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]
        - Statement:
            - Effect: Allow
              Action: kms:Encrypt
              Resource: !GetAtt SealingKey.Arn
            - Effect: Allow
              Action:
                - dynamodb:GetItem
                - dynamodb:BatchGetItem
                - dynamodb:Query
                - dynamodb:UpdateItem
                - dynamodb:PutItem
                - dynamodb:DeleteItem
                - dynamodb:ConditionCheckItem
              Resource: !GetAtt StateTable.Arn
            - Effect: Allow
              Action: dynamodb:Query
              Resource:
                - !Sub ${StateTable.Arn}/index/by_agent
                - !Sub ${StateTable.Arn}/index/by_due
                - !Sub ${StateTable.Arn}/index/by_flow
                - !Sub ${StateTable.Arn}/index/by_state
                - !Sub ${LedgerTable.Arn}/index/by_time
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:Scan, dynamodb:PutItem]
              Resource: !GetAtt LedgerTable.Arn
            - Effect: Allow
              Action: kms:Sign
              Resource: !If [HasOwnSigningKey, !Ref SigningKeyArn, !GetAtt SigningKey.Arn]
            - !If
              - UsesCognito
              - Effect: Allow
                Action: cognito-idp:AdminCreateUser
                Resource: !GetAtt UserPool.Arn
              - !Ref AWS::NoValue

  OwnerLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  OwnerPermission:
    Type: AWS::Lambda::Permission
    Properties:
      FunctionName: !Ref OwnerFunction
      Action: lambda:InvokeFunction
      Principal: apigateway.amazonaws.com
      SourceArn: !Sub arn:${AWS::Partition}:execute-api:${AWS::Region}:${AWS::AccountId}:${Api}/*

  DeadLetterQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      MessageRetentionPeriod: 1209600
      SqsManagedSseEnabled: true

  JobQueue:
    Type: AWS::SQS::Queue
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      # Six times the worker's time-out. The sweep brings a job back much sooner.
      VisibilityTimeout: 1740
      SqsManagedSseEnabled: true
      RedrivePolicy:
        deadLetterTargetArn: !GetAtt DeadLetterQueue.Arn
        maxReceiveCount: 5

  JobPipe:
    Type: AWS::Pipes::Pipe
    Properties:
      Description: Carries each new job from the table's stream to the queue.
      RoleArn: !GetAtt JobPipeRole.Arn
      Source: !GetAtt StateTable.StreamArn
      SourceParameters:
        DynamoDBStreamParameters:
          StartingPosition: LATEST
          BatchSize: 10
          # A record that is dropped blocks no shard, and the sweep finds its job.
          MaximumRetryAttempts: 3
        FilterCriteria:
          Filters:
            - Pattern: '{"eventName": ["INSERT"], "dynamodb": {"Keys": {"pk": {"S": [{"prefix": "job#"}]}}}}'
      Target: !GetAtt JobQueue.Arn

  JobPipeRole:
    Type: AWS::IAM::Role
    Properties:
      AssumeRolePolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Allow
            Principal: { Service: pipes.amazonaws.com }
            Action: sts:AssumeRole
            Condition:
              StringEquals: { aws:SourceAccount: !Ref AWS::AccountId }
      Policies:
        - PolicyName: jobs
          PolicyDocument:
            Version: "2012-10-17"
            Statement:
              - Effect: Allow
                Action: [dynamodb:DescribeStream, dynamodb:GetRecords, dynamodb:GetShardIterator, dynamodb:ListStreams]
                Resource: !GetAtt StateTable.StreamArn
              - Effect: Allow
                Action: sqs:SendMessage
                Resource: !GetAtt JobQueue.Arn

  ArchiveBucket:
    Type: AWS::S3::Bucket
    Condition: HasArchive
    DeletionPolicy: RetainExceptOnCreate
    UpdateReplacePolicy: Retain
    Properties:
      VersioningConfiguration: { Status: Enabled }
      ObjectLockEnabled: true
      ObjectLockConfiguration:
        ObjectLockEnabled: Enabled
        Rule:
          DefaultRetention: { Mode: COMPLIANCE, Days: !Ref ArchiveDays }
      PublicAccessBlockConfiguration:
        { BlockPublicAcls: true, BlockPublicPolicy: true, IgnorePublicAcls: true, RestrictPublicBuckets: true }

  NoticeTopic:
    Type: AWS::SNS::Topic
    Properties:
      DisplayName: Postern
      KmsMasterKeyId: alias/aws/sns

  WorkerFunction:
    Type: AWS::Serverless::Function
    Properties:
      FunctionName: !Sub ${AWS::StackName}-worker
      Description: Deferred tasks, flows, pushes, notices, expiry and sealing.
      CodeUri: ../dist/worker.zip
      Timeout: 290
      LoggingConfig: { LogGroup: !Ref WorkerLogs }
      VpcConfig: !If [UsesVpc, { SubnetIds: !Ref SubnetIds, SecurityGroupIds: !Ref SecurityGroupIds }, !Ref AWS::NoValue]
      # It queues its own retries. Each job's attempts and age bound them.
      RecursiveLoop: Allow
      Environment:
        Variables:
          POSTERN_JOB_QUEUE: !Ref JobQueue
          POSTERN_DEAD_LETTER_QUEUE: !Ref DeadLetterQueue
          POSTERN_NOTICE_TOPIC: !Ref NoticeTopic
          POSTERN_ARCHIVE_BUCKET: !If [HasArchive, !Ref ArchiveBucket, ""]
      Events:
        Jobs:
          Type: SQS
          Properties:
            Queue: !GetAtt JobQueue.Arn
            BatchSize: 5
            FunctionResponseTypes: [ReportBatchItemFailures]
            # This reserves nothing, so it fits a new account's quota. It follows a reservation, because a throttled
            # batch would count towards the dead-letter queue.
            ScalingConfig:
              MaximumConcurrency: !If [ReservesConcurrency, !Ref ReservedConcurrency, !Ref WorkerConcurrency]
        Sweep:
          Type: Schedule
          Properties:
            Schedule: rate(1 minute)
        Measure:
          Type: Schedule
          Properties:
            Schedule: rate(5 minutes)
            Input: '{"measure": true}'
      Policies:
        - !Ref OutboundPolicy
        - !If [HasUpstreamArns, !Ref UpstreamsPolicy, !Ref AWS::NoValue]
        - Statement:
            - Effect: Allow
              Action: dynamodb:GetItem
              Resource: !GetAtt StateTable.Arn
            - Effect: Allow
              Action: dynamodb:Query
              Resource:
                - !GetAtt StateTable.Arn
                - !Sub ${StateTable.Arn}/index/by_agent
                - !Sub ${StateTable.Arn}/index/by_due
                - !Sub ${LedgerTable.Arn}/index/by_time
            # Counts the notices about a contact.
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["contact#*"]
            - Effect: Allow
              Action: [dynamodb:PutItem, dynamodb:DeleteItem, dynamodb:ConditionCheckItem]
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys:
                    - session#*
                    - inbox#*
                    - contact#*
                    - dates#*
                    - knocks#*
                    - chunk#*
                    - waiting#*
                    - job#*
                    - dead#*
                    - assignment#*
                    - debate#*
                    - unsealed#*
                    - leaf#*
                    - audit#*
                    - worker
            - Effect: Allow
              Action: [dynamodb:GetItem, dynamodb:BatchGetItem, dynamodb:Query, dynamodb:PutItem]
              Resource: !GetAtt LedgerTable.Arn
            # An erasure. Of an entry it may change the payload alone, and never the header or the hash.
            - Effect: Allow
              Action: dynamodb:UpdateItem
              Resource: !GetAtt LedgerTable.Arn
              Condition:
                ForAllValues:StringEquals:
                  dynamodb:Attributes: [pk, sk, payload, own_chunks]
            - Effect: Allow
              Action: dynamodb:DeleteItem
              Resource: !GetAtt StateTable.Arn
              Condition:
                ForAllValues:StringLike:
                  dynamodb:LeadingKeys: ["keys#*", "grants#*", "invites#*", "subjects#*"]
            - Effect: Allow
              Action: sqs:SendMessage
              Resource: [!GetAtt JobQueue.Arn, !GetAtt DeadLetterQueue.Arn]
            - Effect: Allow
              Action: [sns:ListSubscriptionsByTopic, sns:Subscribe, sns:Publish]
              Resource: !Ref NoticeTopic
            - Effect: Allow
              Action: kms:Sign
              Resource: !If [HasOwnSigningKey, !Ref SigningKeyArn, !GetAtt SigningKey.Arn]
            - !If
              - HasArchive
              - Effect: Allow
                Action: s3:PutObject
                Resource: !Sub ${ArchiveBucket.Arn}/checkpoints/*
              - !Ref AWS::NoValue

  WorkerLogs:
    Type: AWS::Logs::LogGroup
    DeletionPolicy: Delete
    UpdateReplacePolicy: Delete
    Properties:
      RetentionInDays: !Ref LogRetentionDays

  # SAM lets a function that might join a VPC manage network interfaces. This keeps that to Lambda itself.
  NoNetworkChangesPolicy:
    Type: AWS::IAM::Policy
    Properties:
      PolicyName: no-network-changes
      Roles:
        - !Ref MessageFunctionRole
        - !Ref McpFunctionRole
        - !Ref RepresentFunctionRole
        - !Ref OauthFunctionRole
        - !Ref AuctionFunctionRole
        - !Ref DebateFunctionRole
        - !Ref OwnerFunctionRole
        - !Ref WorkerFunctionRole
      PolicyDocument:
        Version: "2012-10-17"
        Statement:
          - Effect: Deny
            Action: ec2:*
            Resource: "*"
            Condition:
              ArnLike: { lambda:SourceFunctionArn: !Sub "arn:${AWS::Partition}:lambda:*:*:function:*" }

  AlarmTopic:
    Type: AWS::SNS::Topic
    Metadata:
      checkov:
        skip:
          - id: CKV_AWS_26
            comment: CloudWatch cannot publish under the AWS-managed key, and an alarm holds no caller's data.
    Properties:
      DisplayName: Postern alarms

  AlarmSubscription:
    Type: AWS::SNS::Subscription
    Condition: HasAlarmEmail
    Properties:
      TopicArn: !Ref AlarmTopic
      Protocol: email
      Endpoint: !Ref AlarmEmail

  GatewayErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-gateway-errors
      AlarmDescription: API Gateway is answering with 5xx.
      Namespace: AWS/ApiGateway
      MetricName: 5XXError
      Dimensions: [{ Name: ApiName, Value: !Ref AWS::StackName }, { Name: Stage, Value: live }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 4
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  ServerErrorsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-server-errors
      AlarmDescription: The functions are failing requests.
      Namespace: Postern
      MetricName: ServerErrors
      Dimensions: [{ Name: Stack, Value: !Ref AWS::StackName }]
      Statistic: Sum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 4
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  DeadLettersAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-dead-letters
      AlarmDescription: A job was given up. See `postern dead-letter list`, then purge the queue.
      Namespace: AWS/SQS
      MetricName: ApproximateNumberOfMessagesVisible
      Dimensions: [{ Name: QueueName, Value: !GetAtt DeadLetterQueue.QueueName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  SealingLagAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-sealing-lag
      AlarmDescription: Ledger entries are not being sealed, or the worker has stopped reporting.
      Namespace: Postern
      MetricName: SealingLagSeconds
      Dimensions: [{ Name: Stack, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 3
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: breaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  OverdueJobsAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-overdue-jobs
      AlarmDescription: Jobs are due, and the worker is not doing them.
      Namespace: Postern
      MetricName: OverdueJobSeconds
      Dimensions: [{ Name: Stack, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 600
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  InboxAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-inbox
      AlarmDescription: An inbox item has waited too long for its owner. See `postern inbox list`.
      Namespace: Postern
      MetricName: OldestInboxItemSeconds
      Dimensions: [{ Name: Stack, Value: !Ref AWS::StackName }]
      Statistic: Maximum
      Period: 300
      EvaluationPeriods: 1
      ComparisonOperator: GreaterThanThreshold
      Threshold: !Ref InboxAlarmSeconds
      TreatMissingData: ignore
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  FunctionThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-function-throttles
      AlarmDescription: Lambda is refusing calls for want of concurrency.
      Metrics:
        - { Id: total, Expression: SUM(METRICS()) }
        - Id: card
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref CardFunction }]
        - Id: message
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref MessageFunction }]
        - Id: mcp
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref McpFunction }]
        - Id: represent
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref RepresentFunction }]
        - Id: oauth
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref OauthFunction }]
        - Id: auction
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref AuctionFunction }]
        - Id: debate
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref DebateFunction }]
        - Id: owner
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref OwnerFunction }]
        - Id: worker
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/Lambda
              MetricName: Throttles
              Dimensions: [{ Name: FunctionName, Value: !Ref WorkerFunction }]
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  TableThrottlesAlarm:
    Type: AWS::CloudWatch::Alarm
    Properties:
      AlarmName: !Sub ${AWS::StackName}-table-throttles
      AlarmDescription: DynamoDB is throttling a table.
      Metrics:
        - { Id: total, Expression: SUM(METRICS()) }
        - Id: state_reads
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: ReadThrottleEvents
              Dimensions: [{ Name: TableName, Value: !Ref StateTable }]
        - Id: state_writes
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{ Name: TableName, Value: !Ref StateTable }]
        - Id: ledger_reads
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: ReadThrottleEvents
              Dimensions: [{ Name: TableName, Value: !Ref LedgerTable }]
        - Id: ledger_writes
          ReturnData: false
          MetricStat:
            Period: 300
            Stat: Sum
            Metric:
              Namespace: AWS/DynamoDB
              MetricName: WriteThrottleEvents
              Dimensions: [{ Name: TableName, Value: !Ref LedgerTable }]
      EvaluationPeriods: 2
      ComparisonOperator: GreaterThanThreshold
      Threshold: 0
      TreatMissingData: notBreaching
      AlarmActions: [!Ref AlarmTopic]
      OKActions: [!Ref AlarmTopic]

  Dashboard:
    Type: AWS::CloudWatch::Dashboard
    Condition: HasDashboard
    Properties:
      # Dashboards are not regional.
      DashboardName: !Sub ${AWS::StackName}-${AWS::Region}
      DashboardBody: !Sub
        - |
          {"widgets": [
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Requests", "region": "${region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/ApiGateway", "Count", "ApiName", "${stack}", "Stage", "live"],
                ["AWS/ApiGateway", "4XXError", "ApiName", "${stack}", "Stage", "live"],
                ["AWS/ApiGateway", "5XXError", "ApiName", "${stack}", "Stage", "live"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Errors and refusals", "region": "${region}", "stat": "Sum", "period": 300, "metrics": [
                ["Postern", "ServerErrors", "Stack", "${stack}"],
                ["Postern", "RateLimited", "Stack", "${stack}"],
                ["Postern", "Refusals", "Stack", "${stack}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Duration, p95", "region": "${region}", "stat": "p95", "period": 300, "metrics": [
                ["AWS/Lambda", "Duration", "FunctionName", "${stack}-card"],
                ["...", "${stack}-message"], ["...", "${stack}-mcp"], ["...", "${stack}-represent"],
                ["...", "${stack}-oauth"], ["...", "${stack}-auction"], ["...", "${stack}-debate"],
                ["...", "${stack}-owner"], ["...", "${stack}-worker"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Crashes and time-outs", "region": "${region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/Lambda", "Errors", "FunctionName", "${stack}-card"],
                ["...", "${stack}-message"], ["...", "${stack}-mcp"], ["...", "${stack}-represent"],
                ["...", "${stack}-oauth"], ["...", "${stack}-auction"], ["...", "${stack}-debate"],
                ["...", "${stack}-owner"], ["...", "${stack}-worker"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Function throttles", "region": "${region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/Lambda", "Throttles", "FunctionName", "${stack}-card"],
                ["...", "${stack}-message"], ["...", "${stack}-mcp"], ["...", "${stack}-represent"],
                ["...", "${stack}-oauth"], ["...", "${stack}-auction"], ["...", "${stack}-debate"],
                ["...", "${stack}-owner"], ["...", "${stack}-worker"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Table throttles", "region": "${region}", "stat": "Sum", "period": 300, "metrics": [
                ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${stack}-state"],
                ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${stack}-state"],
                ["AWS/DynamoDB", "ReadThrottleEvents", "TableName", "${stack}-ledger"],
                ["AWS/DynamoDB", "WriteThrottleEvents", "TableName", "${stack}-ledger"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "The worker's lag, in seconds", "region": "${region}", "stat": "Maximum", "period": 300, "metrics": [
                ["Postern", "SealingLagSeconds", "Stack", "${stack}"],
                ["Postern", "OverdueJobSeconds", "Stack", "${stack}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Queues", "region": "${region}", "stat": "Maximum", "period": 300, "metrics": [
                ["AWS/SQS", "ApproximateNumberOfMessagesVisible", "QueueName", "${jobs}"],
                ["...", "${dead_letters}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Oldest inbox item, in seconds", "region": "${region}", "stat": "Maximum", "period": 300, "metrics": [
                ["Postern", "OldestInboxItemSeconds", "Stack", "${stack}"]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Turns by agent", "region": "${region}", "period": 300, "metrics": [
                [{"id": "each", "expression": "SEARCH('{Postern,Stack,Agent} Stack=\"${stack}\" MetricName=\"Turns\"', 'Sum')"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Calls by tool", "region": "${region}", "period": 300, "metrics": [
                [{"id": "each", "expression": "SEARCH('{Postern,Stack,Agent,Tool} Stack=\"${stack}\" MetricName=\"ToolMilliseconds\"', 'SampleCount')"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Milliseconds by tool, p95", "region": "${region}", "period": 300, "metrics": [
                [{"id": "each", "expression": "SEARCH('{Postern,Stack,Agent,Tool} Stack=\"${stack}\" MetricName=\"ToolMilliseconds\"', 'p95')"}]]}},
            {"type": "metric", "width": 8, "height": 6, "properties": {
              "title": "Failures by tool", "region": "${region}", "period": 300, "metrics": [
                [{"id": "each", "expression": "SEARCH('{Postern,Stack,Agent,Tool} Stack=\"${stack}\" MetricName=\"ToolFailures\"', 'Sum')"}]]}}
          ]}
        - stack: !Ref AWS::StackName
          region: !Ref AWS::Region
          jobs: !GetAtt JobQueue.QueueName
          dead_letters: !GetAtt DeadLetterQueue.QueueName

Outputs:
  Url:
    Description: The value for POSTERN_URL.
    Value: !If
      - HasPublicUrl
      - !Ref PublicUrl
      - !If
        - HasDomain
        - !Sub https://${DomainName}
        - !Sub https://${Api}.execute-api.${AWS::Region}.${AWS::URLSuffix}/live
  ApiId:
    Description: The REST API, for mapping a custom domain to its stage `live`.
    Value: !Ref Api
  DeadLetterQueueUrl:
    Description: Gets a message for each job that is given up.
    Value: !Ref DeadLetterQueue
  DomainTarget:
    Condition: HasDomain
    Description: What the domain's DNS record must point to.
    Value: !GetAtt Domain.RegionalDomainName
  AlarmTopicArn:
    Description: Gets every alarm, and its end.
    Value: !Ref AlarmTopic
  ArchiveBucketName:
    Condition: HasArchive
    Description: Holds the ledger's checkpoints.
    Value: !Ref ArchiveBucket
