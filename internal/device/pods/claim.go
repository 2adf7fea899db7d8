package pods

// Claim says by which DRA claim a container has a device. Its text is fit for labels.
type Claim struct{ Name, Namespace, Driver, Pool, Device string }
