/**
 * The Ledger core: the cluster's leases and unmet demand. It stores nothing, as nodes and jobs declare it all again to
 * each new ledger.
 *
 * <p>Jobs go on using their leases while there is no ledger. A driver has 45 s to attach again after its node or a head
 * was lost, and 15 s after its gRPC stream broke. A closed Unix socket ends its job at once.
 *
 * <p>The CPUs of a blocked task are granted like any others. When the lender resumes, its node recalls the youngest
 * leases until the overdraft is covered.
 *
 * <p>A group is declared by its record. An unnamed one that ends with its job is declared by the job, and gets a record
 * only if it lives for 200 ms. The ledger offers each bundle to its node, and commits them once all are held; one
 * refusal releases all that are not committed. Where bundles are is not journaled. Nodes report them to each new
 * ledger, and a committed one shows that its group was whole once, so that only the missing ones are placed again.
 *
 * <p>A node is idle if it is in reach and has no obligation. The autoscaler gets a snapshot when supply or demand
 * changes, and asks for one twice a second so that its timeouts pass. Its orders for the provider go to the ledger's
 * head once they are journaled. A decision to remove a node is dropped if its snapshot is older than the latest cordon.
 *
 * <p>A detached actor that moves ends its job, and its record journals the state. If that is in the object store, the
 * ledger has each head write it to its disk, and from there to its store as a blob of the next job. The last job ends
 * once they have, and the files are deleted once the actor is constructed. For {@code troupe down} every such actor
 * moves, and no next job starts.
 *
 * <p>The dashboard and metrics are answered from the history that jobs report. An ended job's history goes to its
 * record, and a new ledger asks for it back. Only a listing of unfinished work or of objects asks the jobs.
 */
@NullMarked
package dev.troupe.internal.ledger;

import org.jspecify.annotations.NullMarked;
