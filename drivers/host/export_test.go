package host

import "time"

// SetLease shortens the silence after which the far side gives us up.
func (m *Machine) SetLease(lease time.Duration) { m.lease = lease }
