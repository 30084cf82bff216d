# Written for the tests. It gives the names, labels, selectors, variables and probes that the chart of OpenEBS 1.12 gives.
apiVersion: v2
name: openebs
version: 1.12.0
