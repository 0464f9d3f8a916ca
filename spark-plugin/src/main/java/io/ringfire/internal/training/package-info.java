/** A whole fit: the driver's checks, staging, attempts and retries, and what each rank does in one attempt. */
package io.ringfire.internal.training;
