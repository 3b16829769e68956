apiVersion: v1
data:
  array: '["a","\u003cspelt\u003e"]'
  compact: '{"count":9,"loaf":{"flour":"\u003cspelt\u003e"},"new":{"key":"\u003cspelt\u003e"},"price":1.5,"text":"9"}'
  pretty.json: |-
    {
      "empty": {},
      "trays": [
        {
          "load": "\u003cspelt\u003e",
          "slot": "top"
        },
        {
          "load": "buns",
          "slot": "low"
        }
      ]
    }
kind: ConfigMap
metadata:
  name: menu
