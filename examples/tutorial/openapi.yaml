openapi: 3.1.0
info:
  title: Orders
  version: "1"
paths:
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
components:
  parameters:
    OrderId:
      name: id
      in: path
      required: true
      description: The order's number
      schema: { type: integer }
