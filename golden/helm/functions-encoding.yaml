---
# Source: calls/templates/calls.yaml
# list (b64enc "é?") (b64dec "w6k/\n") (b64dec "YR==") (b64dec "YQ") (b64dec "Y!==") (b64dec "YQ==x")
#   []interface {}{"w6k/", "é?", "a", "illegal base64 data at input byte 0", "illegal base64 data at input byte 1", "illegal base64 data at input byte 4"}
# list (b32enc "ab") (b32dec "MFRA====") (b32dec "MFRA") (b32dec "mfra====")
#   []interface {}{"MFRA====", "ab", "illegal base32 data at input byte 0", "illegal base32 data at input byte 0"}
# list (sha1sum "a") (sha256sum "a") (adler32sum "a")
#   []interface {}{"86f7e437faa5a7fce15d1ddcb9eaeaea377667b8", "ca978112ca1bbdcafac231b39a23dc4da786eff8147c4e72b9807785afee48bb", "6422626"}
# sha512sum "a"
#   "1f40fc92da241694750979ee6cf582f2d5d7d28e18335de05abc54d0560e0f5302860c652bf08d560252aa5e74210546f369fbbbce8c12cfc7957b2652fe9a75"
# list (base "a/b/") (base "") (base "//") (dir "a/b/c") (dir "a") (clean "/../a//./b/..") (clean "a/../..") (ext "a.b/c") (ext "a.tar.gz") (isAbs "/a")
#   []interface {}{"b", ".", "/", "a/b", ".", "/a", "..", "", ".gz", true}
# list (osBase "a/b") (osDir "/a") (osClean "a/") (osExt ".x") (osIsAbs "a")
#   []interface {}{"b", "/", "a", ".x", false}
# list (derivePassword 1 "long" "flour" "baker" "bakery.example") (derivePassword 2 "maximum" "flour" "baker" "till") (derivePassword 1 "huge" "" "" "")
#   []interface {}{"Tefa2;QogcPoyn", "O7,B8iSWIkG5%F49IYct", "cannot find password template huge"}
# list (derivePassword 1 "basic" "flour" "miller" "till") (derivePassword 1 "basic" "yeast" "miller" "till")
#   []interface {}{"Gy56jUC0", "WK24hzY4"}
# list (encryptAES "key" "sixteen bytes..." | decryptAES "key") (encryptAES "key" "") (decryptAES "key" "")
#   []interface {}{"sixteen bytes...", "", ""}
# list (htpasswd "a:b" "x") (bcrypt (repeat 73 "x")) (genPrivateKey "rot13")
#   []interface {}{"invalid username: a:b", "failed to encrypt string with bcrypt: bcrypt: password length exceeds 72 bytes", "Unknown type rot13"}
