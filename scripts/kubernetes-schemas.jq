# Input: the server's /version, then its OpenAPI v3 documents.

# io.k8s.api.apps.v1.Deployment is apps.v1.Deployment.
def short: sub("^#/components/schemas/"; "") | split(".")[-3:] | join(".");

def compact:
  (.["$ref"] // .allOf[0]["$ref"]) as $ref
  | if $ref then {"$ref": ($ref | short)} else
      # A list that only has a patch strategy merges by the same key when it is applied.
      (.["x-kubernetes-list-type"] == null and (.["x-kubernetes-patch-strategy"] // "" | test("merge"))) as $patched
      | .["x-kubernetes-patch-merge-key"] as $key
      | {
          type, format, enum, required,
          default: (.default | scalars // null),
          properties: (.properties | if . then map_values(compact) else . end),
          additionalProperties: (.additionalProperties | if . then compact else . end),
          items: (.items | if . then compact else . end),
          "x-kubernetes-list-type": (
            if $patched then (if $key then "map" else "set" end)
            else .["x-kubernetes-list-type"] | select(. != "atomic") // null end),
          "x-kubernetes-list-map-keys": (if $patched and $key then [$key] else .["x-kubernetes-list-map-keys"] end)
        }
      | with_entries(select(.value != null))
    end;

# The types that Go reads with code of their own.
def special: {
  "api.resource.Quantity": {format: "quantity"},
  "util.intstr.IntOrString": {"x-kubernetes-int-or-string": true},
  "pkg.runtime.RawExtension": {},
  "meta.v1.FieldsV1": {}
};

def lines: to_entries | sort_by(.key) | map("\(.key | tojson):\(.value | tojson)") | join(",\n");

def reachable($all):
  . as $names
  | ($names + [$all[$names[]] | .. | objects | .["$ref"] | strings] | unique)
  | if length == ($names | length) then . else reachable($all) end;

.[0].gitVersion as $version
| .[1:] as $documents
| ([$documents[].components.schemas // {} | to_entries[]] | unique_by(.key)) as $schemas
| ($schemas | map({key: (.key | short), value: (.value | compact)}) | from_entries + special) as $all
# A kind is what can be created at a path of its own.
| [ $documents[].paths | to_entries[] | select(.key | test("\\{name\\}") | not) | .value.post // empty
    | { key: (.["x-kubernetes-group-version-kind"] | "\(.group)/\(.version) \(.kind)" | ltrimstr("/")),
        value: (first(.requestBody.content[]).schema["$ref"] | short) }
  ] | from_entries as $kinds
| ([$kinds[]] | unique | reachable($all) | map({key: ., value: $all[.]}) | from_entries) as $definitions
| "{\"version\":\($version | tojson),\n\"kinds\":{\n\($kinds | lines)\n},\n\"definitions\":{\n\($definitions | lines)\n}}"
