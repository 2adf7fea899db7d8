package device

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/gpuexporter/gpu-exporter/gpulog"
	"github.com/gpuexporter/gpu-exporter/internal/device/pods"
)

// User is a process, a pod or a batch job on a GPU, as far as it is known. Its text is fit for labels.
type User struct {
	pods.Owner
	PID  int
	Name string // the kernel's name for the process
	Rank string
}

// UnknownWorkload is that of a process that could not be looked up.
const UnknownWorkload = "unknown"

// isNamed reports whether more is known of a user than its pid.
func (u User) isNamed() bool {
	return u.Owner != pods.Owner{} && u.Owner != pods.Owner{Workload: UnknownWorkload}
}

// facts returns the user as a gpulog.Blame has it.
func (u User) facts() gpulog.Facts {
	facts := ownerFacts(u.Owner)
	facts["name"] = u.Name
	facts["rank"] = u.Rank
	if u.PID != 0 {
		facts["pid"] = strconv.Itoa(u.PID)
	}
	if u.Workload == UnknownWorkload {
		delete(facts, "workload")
	}
	maps.DeleteFunc(facts, func(_, value string) bool { return value == "" })
	return facts
}

// users are those that the driver and the schedulers showed on one GPU and its instances.
type users struct {
	processes []User
	allocated []User // pods and jobs
}

func usersOf(g *GPU, allocations []pods.Allocation) users {
	var u users
	u.addProcesses(g)

	byUUID, _ := Assign([]GPU{*g}, allocations)
	for _, part := range g.parts() {
		for _, holder := range byUUID[part.UUID] {
			user := User{Owner: pods.Owner{Namespace: holder.Namespace, Pod: holder.Pod, Job: holder.Job}}
			if !slices.Contains(u.allocated, user) { // a pod may have several containers
				u.allocated = append(u.allocated, user)
			}
		}
	}
	return u
}

// parts returns the whole GPU and its instances.
func (g *GPU) parts() []Part { return append([]Part{g.Part}, g.Instances...) }

func (u *users) addProcesses(g *GPU) {
	for _, part := range g.parts() {
		for _, usage := range part.Usage {
			for _, pid := range usage.PIDs {
				if _, known := withPID(u.processes, pid); !known {
					u.processes = append(u.processes, User{Owner: usage.Owner, PID: pid})
				}
			}
		}
	}
}

func withPID(all []User, pid int) (User, bool) {
	i := slices.IndexFunc(all, func(u User) bool { return u.PID == pid })
	if i < 0 || pid == 0 {
		return User{}, false
	}
	return all[i], true
}

// all lists the processes, and the pods and jobs that none of them is known to belong to.
func (u *users) all() []User {
	// Without the host's PIDs, the processes are only numbers, and the scheduler knows better.
	if len(u.allocated) > 0 && !slices.ContainsFunc(u.processes, User.isNamed) {
		return u.allocated
	}

	all := slices.Clone(u.processes)
	for _, holder := range u.allocated {
		if !slices.ContainsFunc(u.processes, holder.holds) {
			all = append(all, holder)
		}
	}
	return all
}

// holds reports whether a process runs in the pod or the job u.
func (u User) holds(process User) bool {
	if u.Pod != "" {
		return u.Namespace == process.Namespace && u.Pod == process.Pod
	}
	return u.Job == process.Job
}

// only returns the one user, if there is just one. Several processes of one workload count as one, with no pid.
func (u *users) only() (User, bool) {
	all := u.all()
	if len(all) == 0 {
		return User{}, false
	}
	first := all[0]
	if len(all) == 1 {
		return first, true
	}

	differ := slices.ContainsFunc(all, func(other User) bool { return other.Owner != first.Owner })
	return User{Owner: first.Owner}, first.isNamed() && !differ
}

// describeUsers lists some users in a line.
func describeUsers(all []User) string {
	const mostNamed = 8

	var names []string
	for _, u := range all[:min(len(all), mostNamed)] {
		names = append(names, gpulog.DescribeProcess(u.facts()))
	}
	list := strings.Join(names, ", ")
	if len(all) > mostNamed {
		list += fmt.Sprintf(" and %d more", len(all)-mostNamed)
	}
	return list
}
