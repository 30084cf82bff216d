# A made-up operator.
schema: olm.package
name: cache
defaultChannel: stable
---
schema: olm.bundle
package: cache
name: cache.v1.0.0
image: example.com/cache:1.0.0
properties:
- type: olm.package
  value:
    packageName: cache
    version: 1.0.0
---
schema: olm.bundle
package: cache
name: cache.v1.1.0
image: example.com/cache:1.1.0
properties:
- type: olm.package
  value:
    packageName: cache
    version: 1.1.0
---
schema: olm.bundle
package: cache
name: cache.v1.2.0
image: example.com/cache:1.2.0
properties:
- type: olm.package
  value:
    packageName: cache
    version: 1.2.0
---
schema: olm.bundle
package: cache
name: cache.v2.0.0
image: example.com/cache:2.0.0
properties:
- type: olm.package
  value:
    packageName: cache
    version: 2.0.0
---
schema: olm.bundle
package: cache
name: cache.v2.1.0
image: example.com/cache:2.1.0
properties:
- type: olm.package
  value:
    packageName: cache
    version: 2.1.0
---
schema: olm.channel
package: cache
name: stable
entries:
- name: cache.v1.0.0
- name: cache.v1.1.0
  replaces: cache.v1.0.0
- name: cache.v1.2.0
  replaces: cache.v1.1.0
  skips:
  - cache.v1.0.0
---
schema: olm.channel
package: cache
name: fast
entries:
- name: cache.v2.0.0
  skipRange: '>=1.2.0 <2.0.0'
- name: cache.v2.1.0
  replaces: cache.v2.0.0
---
schema: olm.deprecations
package: cache
entries:
- reference:
    schema: olm.bundle
    name: cache.v1.1.0
  message: It loses entries on restart.
