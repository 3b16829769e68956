---
# Source: shop/templates/a.yaml
values: {"menu":{"prices":{"bun":1,"cake":8,"rye":4,"tea":1}},"open":7,"till":{"exports":{"hours":{"open":7}},"global":{},"offers":{"rye":3,"tea":1},"prices":{"bun":2,"cake":8,"rye":99,"tea":1}}}
imports: [{"child":"exports.hours","parent":"."},{"child":"prices","parent":"menu.prices"},{"child":"offers","parent":"menu.prices"},{"child":"missing","parent":"nothing"}]
