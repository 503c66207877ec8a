locals {
  # What the functions may do, in groups that functions.tf hands out. Every statement is an Allow.
  statements = {
    # Open the secrets for APIs and the model.
    outbound = [
      { Action = "kms:Decrypt", Resource = aws_kms_key.sealing.arn },
    ]

    # An inference profile calls its model in several Regions, under another id than its own.
    bedrock = [
      {
        Action = "bedrock:InvokeModel"
        Resource = [
          "arn:${local.partition}:bedrock:*::foundation-model/*",
          "arn:${local.partition}:bedrock:${local.region}:${local.account}:inference-profile/*",
          "arn:${local.partition}:bedrock:${local.region}:${local.account}:application-inference-profile/*",
          "arn:${local.partition}:bedrock:${local.region}:${local.account}:project/default",
        ]
      },
    ]

    # Call the tools, backends and peers that take an `aws` credential.
    upstreams = [
      # Each action applies only to the ARNs of its own service.
      { Action = ["execute-api:Invoke", "lambda:InvokeFunctionUrl"], Resource = var.upstream_arns },
      # A function URL needs this too. The condition keeps it from Lambda's own Invoke, which takes any event.
      {
        Action    = "lambda:InvokeFunction"
        Resource  = var.upstream_arns
        Condition = { Bool = { "lambda:InvokedViaFunctionUrl" = "true" } }
      },
    ]

    # Identify a caller and count the request.
    gates = [
      { Action = ["dynamodb:GetItem", "dynamodb:BatchGetItem"], Resource = aws_dynamodb_table.state.arn },
      {
        Action    = "dynamodb:UpdateItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["contact#*"] } }
      },
    ]

    # Make a contact for the subject of an outside issuer's token, when it is first seen.
    subjects = [
      {
        Action    = "dynamodb:PutItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["contacts#*", "subjects#*", "unsealed#*"] } }
      },
    ]

    # Commit a turn. The ledger has no update or delete.
    sessions = [
      { Action = "dynamodb:Query", Resource = aws_dynamodb_table.state.arn },
      {
        Action   = ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:ConditionCheckItem"]
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = [
              "session#*", "replay#*", "contact#*", "inbox#*", "dates#*", "knocks#*", "chunk#*", "waiting#*",
              "job#*", "unsealed#*",
            ]
          }
        }
      },
      {
        Action   = ["dynamodb:GetItem", "dynamodb:Query", "dynamodb:PutItem"]
        Resource = aws_dynamodb_table.ledger.arn
      },
      { Action = "kms:Sign", Resource = local.signing_key },
    ]

    # Count a signed-in person's request, and put it on the ledger.
    people = [
      { Action = "dynamodb:GetItem", Resource = aws_dynamodb_table.state.arn },
      {
        Action    = "dynamodb:UpdateItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["user#*"] } }
      },
      { Action = ["dynamodb:GetItem", "dynamodb:PutItem"], Resource = aws_dynamodb_table.ledger.arn },
    ]

    card = [
      {
        Action    = "dynamodb:PutItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["signature#*"] } }
      },
      {
        Action    = "dynamodb:Query"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["agents"] } }
      },
      { Action = ["kms:Sign", "kms:GetPublicKey"], Resource = local.signing_key },
      { Action = "kms:GetPublicKey", Resource = local.other_signing_keys },
    ]

    message = [
      {
        Action   = ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:ConditionCheckItem"]
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = [
              "session#*", "inbox#*", "knocks#*", "contacts#*", "keys#*", "job#*", "unsealed#*",
            ]
          }
        }
      },
      {
        Action    = "dynamodb:PutItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["signature#*"] } }
      },
      {
        Action = "dynamodb:Query"
        Resource = [
          "${aws_dynamodb_table.state.arn}/index/by_context",
          "${aws_dynamodb_table.state.arn}/index/by_state",
        ]
      },
      {
        Action    = "kms:Encrypt"
        Resource  = aws_kms_key.sealing.arn
        Condition = { "ForAllValues:StringEquals" = { "kms:EncryptionContextKeys" = ["postern:contact"] } }
      },
    ]

    oauth = [
      { Action = "dynamodb:Query", Resource = aws_dynamodb_table.state.arn },
      {
        Action   = ["dynamodb:PutItem", "dynamodb:DeleteItem"]
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = [
              "grants#*", "token#*", "client#*", "invite#*", "subjects#*", "contacts#*", "session#*", "inbox#*",
              "knocks#*", "waiting#*", "chunk#*", "job#*", "unsealed#*",
            ]
          }
        }
      },
      { Action = ["dynamodb:GetItem", "dynamodb:PutItem"], Resource = aws_dynamodb_table.ledger.arn },
    ]

    auction = [
      {
        Action   = ["dynamodb:PutItem", "dynamodb:DeleteItem"]
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = [
              "assignment#*", "replay#*", "job#*", "chunk#*", "unsealed#*",
            ]
          }
        }
      },
      { Action = "dynamodb:Query", Resource = "${aws_dynamodb_table.state.arn}/index/by_agent" },
      { Action = "dynamodb:BatchGetItem", Resource = [aws_dynamodb_table.state.arn, aws_dynamodb_table.ledger.arn] },
    ]

    debate = [
      {
        Action   = "dynamodb:PutItem"
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = ["debate#*", "decision#*", "job#*", "chunk#*", "unsealed#*"]
          }
        }
      },
      { Action = "dynamodb:Query", Resource = "${aws_dynamodb_table.state.arn}/index/by_agent" },
      { Action = "dynamodb:BatchGetItem", Resource = aws_dynamodb_table.state.arn },
    ]

    owner = [
      { Action = "kms:Encrypt", Resource = aws_kms_key.sealing.arn },
      {
        Action = [
          "dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:UpdateItem",
          "dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:ConditionCheckItem",
        ]
        Resource = aws_dynamodb_table.state.arn
      },
      {
        Action = "dynamodb:Query"
        Resource = [
          "${aws_dynamodb_table.state.arn}/index/by_agent", "${aws_dynamodb_table.state.arn}/index/by_due",
          "${aws_dynamodb_table.state.arn}/index/by_flow", "${aws_dynamodb_table.state.arn}/index/by_state",
          "${aws_dynamodb_table.ledger.arn}/index/by_time",
        ]
      },
      {
        Action   = ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:Scan", "dynamodb:PutItem"]
        Resource = aws_dynamodb_table.ledger.arn
      },
      { Action = "kms:Sign", Resource = local.signing_key },
    ]

    invite = [
      { Action = "cognito-idp:AdminCreateUser", Resource = local.user_pool_arn },
    ]

    worker = [
      { Action = "dynamodb:GetItem", Resource = aws_dynamodb_table.state.arn },
      {
        Action = "dynamodb:Query"
        Resource = [
          aws_dynamodb_table.state.arn, "${aws_dynamodb_table.state.arn}/index/by_agent",
          "${aws_dynamodb_table.state.arn}/index/by_due", "${aws_dynamodb_table.ledger.arn}/index/by_time",
        ]
      },
      {
        Action    = "dynamodb:UpdateItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["contact#*"] } }
      },
      {
        Action   = ["dynamodb:PutItem", "dynamodb:DeleteItem", "dynamodb:ConditionCheckItem"]
        Resource = aws_dynamodb_table.state.arn
        Condition = {
          "ForAllValues:StringLike" = {
            "dynamodb:LeadingKeys" = [
              "session#*", "inbox#*", "contact#*", "dates#*", "knocks#*", "chunk#*", "waiting#*", "job#*",
              "dead#*", "assignment#*", "debate#*", "unsealed#*", "leaf#*", "audit#*", "worker",
            ]
          }
        }
      },
      {
        Action   = ["dynamodb:GetItem", "dynamodb:BatchGetItem", "dynamodb:Query", "dynamodb:PutItem"]
        Resource = aws_dynamodb_table.ledger.arn
      },
      # An erasure. Of an entry it may change the payload alone, and never the header or the hash.
      {
        Action    = "dynamodb:UpdateItem"
        Resource  = aws_dynamodb_table.ledger.arn
        Condition = { "ForAllValues:StringEquals" = { "dynamodb:Attributes" = ["pk", "sk", "payload", "own_chunks"] } }
      },
      {
        Action    = "dynamodb:DeleteItem"
        Resource  = aws_dynamodb_table.state.arn
        Condition = { "ForAllValues:StringLike" = { "dynamodb:LeadingKeys" = ["keys#*", "grants#*", "invites#*", "subjects#*"] } }
      },
      { Action = "sqs:SendMessage", Resource = [aws_sqs_queue.jobs.arn, aws_sqs_queue.dead_letters.arn] },
      {
        Action   = ["sns:ListSubscriptionsByTopic", "sns:Subscribe", "sns:Publish"]
        Resource = aws_sns_topic.notices.arn
      },
      { Action = "kms:Sign", Resource = local.signing_key },
    ]

    archive = [
      { Action = "s3:PutObject", Resource = "${local.archive_arn}/checkpoints/*" },
    ]
  }
}
