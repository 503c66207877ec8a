openapi: 3.1.0
info: { title: Studio, version: "1" }
paths:
  /guests:
    get: { operationId: listGuests, summary: List the guests }
  /notes:
    get: { operationId: listNotes, summary: List the notes }
  /sales/report:
    get: { operationId: getSalesReport, summary: Get the sales report }
  /stock/report:
    get: { operationId: getStockReport, summary: Get the stock report }
  /rooms:
    get:
      operationId: findRoom
      summary: Find a room
      parameters:
        - { name: guest, in: query, required: true, schema: { type: string } }
        - { name: seats, in: query, required: true, schema: { type: integer } }
        - { name: day, in: query, required: true, schema: { type: string, format: date } }
        - { name: floor, in: query, required: true, schema: { type: string, enum: [ground, attic] } }
  /orders/{id}/cancel:
    post:
      operationId: cancelOrder
      summary: Cancel an order
      parameters:
        - { name: id, in: path, required: true, schema: { type: integer } }
