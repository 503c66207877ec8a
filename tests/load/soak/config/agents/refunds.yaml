openapi: 3.1.0
info: { title: Refunds, version: "1" }
paths:
  /orders/{id}/refund:
    post:
      operationId: refundOrder
      summary: Refund an order
      parameters: [{ name: id, in: path, required: true, schema: { type: integer } }]
      requestBody:
        required: true
        content:
          application/json:
            schema: { type: object, required: [amount], properties: { amount: { type: integer } } }
      responses: { "200": { description: The refund. } }
