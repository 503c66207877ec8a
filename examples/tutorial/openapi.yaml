openapi: 3.1.0
info:
  title: Orders
  version: "1"
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      parameters:
        - name: customer_id
          in: query
          schema: { type: string }
      responses:
        "200": { description: The orders }
  /orders/{id}:
    get:
      operationId: getOrder
      summary: Get the status of an order
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200": { description: The order }
        "404": { description: No such order }
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order
      parameters:
        - $ref: "#/components/parameters/OrderId"
      responses:
        "200": { description: "The order, now cancelled" }
        "404": { description: No such order }
  /orders/{id}/refund:
    post:
      operationId: refundOrder
      summary: Refund an order
      parameters:
        - $ref: "#/components/parameters/OrderId"
      requestBody:
        required: true
        content:
          application/json:
            schema:
              type: object
              required: [amount]
              properties:
                amount: { type: integer, minimum: 1 }
      responses:
        "200": { description: The refund }
        "404": { description: No such order }
components:
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's number
      schema: { type: integer }
