openapi: 3.1.0
info: { title: Policy audits, version: "1" }
paths:
  /audits:
    post:
      operationId: auditPolicy
      summary: Audit an access policy
      requestBody:
        content:
          application/json:
            schema: { type: object, required: [policy], properties: { policy: { type: string } } }
      responses:
        "200": { description: The lines that grant by wildcard. }
