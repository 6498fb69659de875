<?xml version="1.0" encoding="UTF-8"?>
<!--
  Fast DDS's shared-memory segment is 512 KiB by default, less than one VGA colour frame, so
  best-effort images are lost and reliable ones are slow. The publisher's segment is what counts.
  This package's nodes load this file themselves. For a camera, set FASTDDS_DEFAULT_PROFILES_FILE
  (FASTRTPS_DEFAULT_PROFILES_FILE on Humble and Jazzy) to it before the driver starts.

  It only adds a larger segment, which goes ahead of the built-in one. It names no network
  transport, so the network and the discovery range stay as ROS sets them.
-->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>large_shared_memory</transport_id>
      <type>SHM</type>
      <segment_size>33554432</segment_size>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="large_images" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>large_shared_memory</transport_id>
      </userTransports>
      <useBuiltinTransports>true</useBuiltinTransports>
    </rtps>
  </participant>
</profiles>
