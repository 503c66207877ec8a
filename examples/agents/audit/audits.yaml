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
            schema:
              type: object
              properties:
                policy: { type: string, description: "Without it, a sample policy is audited." }
      responses:
        "200": { description: The lines that grant by wildcard. }
