openapi: 3.1.0
info: { title: Clay & Co orders, version: "1" }
paths:
  /orders:
    get:
      operationId: listOrders
      summary: List orders
      parameters:
        - name: status
          in: query
          schema: { type: string, enum: [open, shipped, cancelled] }
      responses:
        "200": { description: The orders. }
  /orders/{id}:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    get:
      operationId: getOrder
      summary: Get an order
      description: Gives one order's item, quantity and status.
      responses:
        "200": { description: The order. }
        "404": { description: There is no such order. }
  /orders/{id}/cancel:
    parameters:
      - $ref: "#/components/parameters/OrderId"
    post:
      operationId: cancelOrder
      summary: Cancel an order
      responses:
        "200": { description: "The order, now cancelled." }
        "409": { description: The order is no longer open. }
components:
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's number.
      schema: { type: integer, minimum: 1 }
