resource "aws_api_gateway_rest_api" "this" {
  #checkov:skip=CKV_AWS_237:The API is never replaced. Its deployment is, and that is made before the old one goes.
  name = var.name

  endpoint_configuration {
    types = ["REGIONAL"]
  }
}

# API Gateway wants a resource for every prefix of a path, and a resource cannot refer to others of its own
# block. So there is a block for each depth.
locals {
  # Every path takes any method, so that its function answers `HEAD`, and gives a wrong method its 405.
  # The keys are addresses in the state: a new key for the same method would create it while it still exists.
  methods = {
    for path, function in local.routes : "ANY ${path}" => {
      method    = "ANY"
      path      = path
      function  = function
      stream_ms = try(local.functions[function].stream_ms, null)
    }
  }

  segments = [for method in local.methods : split("/", method.path)]
  prefixes = {
    for depth in range(1, 7) : depth => {
      for prefix in distinct([for path in local.segments : slice(path, 0, depth + 1) if length(path) > depth]) :
      join("/", prefix) => { parent = join("/", slice(prefix, 0, depth)), part = prefix[depth] }
    }
  }

  resources = merge(
    aws_api_gateway_resource.depth_1,
    aws_api_gateway_resource.depth_2,
    aws_api_gateway_resource.depth_3,
    aws_api_gateway_resource.depth_4,
    aws_api_gateway_resource.depth_5,
    aws_api_gateway_resource.depth_6,
  )

  gateway_responses = {
    # This is how API Gateway reports a route that it does not have.
    MISSING_AUTHENTICATION_TOKEN = { status = "404", code = "NOT_FOUND", error = "no such route" }
    REQUEST_TOO_LARGE            = { status = "413", code = "TOO_LARGE", error = "the body has more than 1048576 bytes; send less" }
    THROTTLED                    = { status = "429", code = "RATE_LIMITED", error = "too many requests; wait a second" }
    DEFAULT_5XX                  = { status = "503", code = "UNAVAILABLE", error = "Postern cannot answer just now; send the same request again" }
  }
}

resource "aws_api_gateway_resource" "depth_1" {
  for_each    = local.prefixes[1]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_rest_api.this.root_resource_id
  path_part   = each.value.part
}

resource "aws_api_gateway_resource" "depth_2" {
  for_each    = local.prefixes[2]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_resource.depth_1[each.value.parent].id
  path_part   = each.value.part
}

resource "aws_api_gateway_resource" "depth_3" {
  for_each    = local.prefixes[3]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_resource.depth_2[each.value.parent].id
  path_part   = each.value.part
}

resource "aws_api_gateway_resource" "depth_4" {
  for_each    = local.prefixes[4]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_resource.depth_3[each.value.parent].id
  path_part   = each.value.part
}

resource "aws_api_gateway_resource" "depth_5" {
  for_each    = local.prefixes[5]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_resource.depth_4[each.value.parent].id
  path_part   = each.value.part
}

resource "aws_api_gateway_resource" "depth_6" {
  for_each    = local.prefixes[6]
  rest_api_id = aws_api_gateway_rest_api.this.id
  parent_id   = aws_api_gateway_resource.depth_5[each.value.parent].id
  path_part   = each.value.part
}

resource "aws_api_gateway_method" "this" {
  #checkov:skip=CKV_AWS_59:The functions check keys and tokens themselves, and cards are public.
  #checkov:skip=CKV2_AWS_53:The functions check requests themselves, and answer in each protocol's own form.
  for_each      = local.methods
  rest_api_id   = aws_api_gateway_rest_api.this.id
  resource_id   = local.resources[each.value.path].id
  http_method   = each.value.method
  authorization = "NONE"
}

resource "aws_api_gateway_integration" "this" {
  for_each                = local.methods
  rest_api_id             = aws_api_gateway_rest_api.this.id
  resource_id             = aws_api_gateway_method.this[each.key].resource_id
  http_method             = aws_api_gateway_method.this[each.key].http_method
  type                    = "AWS_PROXY"
  integration_http_method = "POST"
  response_transfer_mode  = each.value.stream_ms == null ? "BUFFERED" : "STREAM"
  timeout_milliseconds    = coalesce(each.value.stream_ms, 29000)
  uri = (
    each.value.stream_ms == null
    ? aws_lambda_function.this[each.value.function].invoke_arn
    : aws_lambda_function.this[each.value.function].response_streaming_invoke_arn
  )
}

resource "aws_lambda_permission" "api" {
  for_each      = toset(values(local.routes))
  function_name = aws_lambda_function.this[each.key].function_name
  action        = "lambda:InvokeFunction"
  principal     = "apigateway.amazonaws.com"
  source_arn    = "${aws_api_gateway_rest_api.this.execution_arn}/*"
}

resource "aws_api_gateway_gateway_response" "this" {
  for_each            = local.gateway_responses
  rest_api_id         = aws_api_gateway_rest_api.this.id
  response_type       = each.key
  status_code         = each.value.status
  response_parameters = each.key == "THROTTLED" ? { "gatewayresponse.header.Retry-After" = "'1'" } : {}
  response_templates = {
    "application/json" = jsonencode({ success = false, error = each.value.error, code = each.value.code })
  }
}

resource "aws_api_gateway_deployment" "this" {
  rest_api_id = aws_api_gateway_rest_api.this.id
  triggers    = { api = sha256(jsonencode([local.methods, local.gateway_responses])) }
  depends_on  = [aws_api_gateway_integration.this, aws_api_gateway_gateway_response.this, aws_lambda_permission.api]

  lifecycle {
    create_before_destroy = true
  }
}

resource "aws_api_gateway_stage" "this" {
  rest_api_id          = aws_api_gateway_rest_api.this.id
  deployment_id        = aws_api_gateway_deployment.this.id
  stage_name           = local.stage
  xray_tracing_enabled = var.tracing

  dynamic "access_log_settings" {
    for_each = aws_cloudwatch_log_group.access

    content {
      destination_arn = access_log_settings.value.arn
      # The route's pattern and never the path: a calendar feed's path is a secret.
      format = jsonencode({
        at                = "$context.requestTimeEpoch"
        id                = "$context.requestId"
        ip                = "$context.identity.sourceIp"
        method            = "$context.httpMethod"
        route             = "$context.resourcePath"
        status            = "$context.status"
        ms                = "$context.responseLatency"
        error             = "$context.error.responseType"
        integrationStatus = "$context.integration.status"
      })
    }
  }
}

resource "aws_api_gateway_method_settings" "this" {
  rest_api_id = aws_api_gateway_rest_api.this.id
  stage_name  = aws_api_gateway_stage.this.stage_name
  method_path = "*/*"

  settings {
    throttling_rate_limit  = var.throttle_rate
    throttling_burst_limit = var.throttle_burst
  }
}

resource "aws_cloudwatch_log_group" "access" {
  count             = var.access_logs ? 1 : 0
  name              = "/postern/${var.name}/access"
  retention_in_days = var.log_retention_days
}

resource "aws_wafv2_web_acl_association" "this" {
  count        = var.web_acl_arn == "" ? 0 : 1
  resource_arn = aws_api_gateway_stage.this.arn
  web_acl_arn  = var.web_acl_arn
}
